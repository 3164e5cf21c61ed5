"""The stand-in for `nvidia-ctk`."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from simulator.host import injection, kernel_module
from simulator.host.setup import read_cards


@pytest.fixture
def cards():
    return "T4,A100:1g.5gb+3g.20gb"


@pytest.fixture
def generate(call):
    def generated(*options):
        result = call("nvidia-ctk", "cdi", "generate", "--format=json", *options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return generated


def nodes_by_name(spec):
    return {one["name"]: [node["path"] for node in one["containerEdits"]["deviceNodes"]] for one in spec["devices"]}


def test_whole_cards_and_mig_instances_are_named_by_uuid(root, generate):
    spec = generate("--vendor=example.com", "--class=card", "--device-name-strategy=uuid")
    whole, split = read_cards(root)
    caps = [f"/dev/nvidia-caps/nvidia-cap{minor}" for minor in (147, 148, 156, 157)]
    assert spec["kind"] == "example.com/card"
    assert nodes_by_name(spec) == {
        whole.uuid: ["/dev/nvidia0"],
        split.instances[0].uuid: [*caps[:2], "/dev/nvidia1"],
        split.instances[1].uuid: [*caps[2:], "/dev/nvidia1"],
        "all": [*caps, "/dev/nvidia0", "/dev/nvidia1"],
    }


def test_names_by_index(generate):
    assert list(nodes_by_name(generate()))[:3] == ["0", "1:0", "1:1"]
    assert list(nodes_by_name(generate("--device-name-strategy", "type-index"))) == ["gpu0", "mig1:0", "mig1:1", "all"]


def test_the_spec_injects_what_the_runtime_does_from_paths_that_exist(root, generate):
    edits = generate()["containerEdits"]
    assert edits["env"] == ["NVIDIA_VISIBLE_DEVICES=void"]
    assert [mount["containerPath"] for mount in edits["mounts"]] == [f"/{m.container}" for m in injection.mounts(root)]
    assert {node["path"] for node in edits["deviceNodes"]} == {f"/{node.path}" for node in injection.device_nodes([])}
    assert all(Path(entry["hostPath"]).exists() for entry in edits["mounts"] + edits["deviceNodes"])


@pytest.mark.parametrize("flag", ["--nvidia-cdi-hook-path", "--nvidia-ctk-path"])
@pytest.mark.parametrize("program", ["nvidia-ctk", "nvidia-cdi-hook"])
def test_the_hook_runs_under_either_program(root, generate, flag, program):
    (hook,) = generate(f"{flag}={root}/usr/bin/{program}")["containerEdits"]["hooks"]
    assert (hook["path"], hook["args"][0]) == (f"{root}/usr/bin/{program}", program)
    assert subprocess.run(hook["args"], executable=hook["path"], env={}).returncode == 0


def test_yaml_is_the_default_and_a_files_name_chooses_its_format(call, generate, tmp_path):
    call("nvidia-ctk", "cdi", "generate", f"--output={tmp_path}/cdi/nvidia.json").check_returncode()
    text = call("nvidia-ctk", "cdi", "generate").stdout
    assert text.startswith("---\ncdiVersion: 0.5.0\nkind: nvidia.com/gpu\n")
    assert yaml.safe_load(text) == generate() == json.loads((tmp_path / "cdi/nvidia.json").read_text())


def test_it_fails_without_printing_a_spec(root, call, tmp_path):
    def refusal(*options, **variables):
        result = call("nvidia-ctk", "cdi", "generate", *options, **variables)
        assert (bool(result.returncode), result.stdout) == (True, "")
        return result.stderr

    assert "invalid CDI name" in refusal("--vendor=a/b")
    assert "ERROR_LIBRARY_NOT_FOUND" in refusal(f"--driver-root={tmp_path}")
    assert "empty device edits" in refusal(f"--dev-root={tmp_path}")
    assert "No such file" in refusal(TMPDIR=str(tmp_path / "missing"))
    call("nvidia-simulator", "lose", "0").check_returncode()
    assert "GPU is lost" in refusal()
    kernel_module.unload(root)
    assert "driver not loaded" in refusal()


def test_it_gives_its_version_and_refuses_what_it_does_not_simulate(call):
    assert call("nvidia-ctk", "--version").stdout.startswith("NVIDIA Container Toolkit CLI version 1.")
    assert call("nvidia-ctk", "runtime", "configure").returncode == 1
