"""The installer, and the stand-ins for NVIDIA's container toolkit."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from simulator.build import build
from simulator.host import kernel_module
from simulator.host.cards import read_cards
from simulator.host.layout import LIBRARY_DIRECTORY

CONTROL_NODES = ["/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"]


def install(root, seed="worker", cards="T4,L40S"):
    command = [sys.executable, "-S", build() / "install", "--root", root, "--seed", seed, "--cards", cards]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def root(tmp_path):
    """A booted node whose runc prints its arguments."""
    root = tmp_path / "node"
    install(root).check_returncode()
    kernel_module.load(root, make_node=lambda path, _: path.touch())
    runc = root / "usr/bin/runc"
    runc.write_text('#!/bin/sh\necho runc "$@"\n')
    runc.chmod(0o755)
    return root


def call(root, program, *arguments):
    path = os.pathsep.join([str(root / "usr/bin"), str(Path(sys.executable).parent)])
    return subprocess.run([root / "usr/bin" / program, *arguments], env={"PATH": path}, capture_output=True, text=True)


@pytest.fixture
def create(root, tmp_path):
    """Calls the runtime as containerd does, and returns its result and the edited spec."""

    def create_container(*variables, devices=(), debian=True):
        if debian:
            (tmp_path / "rootfs/etc").mkdir(parents=True)
            (tmp_path / "rootfs/etc/debian_version").touch()
        linux = {"devices": list(devices), "resources": {"devices": [{"allow": False, "access": "rwm"}]}}
        spec = {"process": {"env": list(variables)}, "root": {"path": "rootfs"}, "mounts": [], "linux": linux}
        (tmp_path / "config.json").write_text(json.dumps(spec))
        options = ["--root", "/run/runc", "--log", tmp_path / "log.json", "--log-format", "json"]
        result = call(
            root, "nvidia-container-runtime", *options, "create", "--bundle", tmp_path, "--pid-file", "p", "id"
        )
        return result, json.loads((tmp_path / "config.json").read_text())

    return create_container


def device_paths(spec):
    return [device["path"] for device in spec["linux"]["devices"]]


def test_uuids_follow_the_seed_and_installing_again_keeps_them(root, tmp_path):
    cards = read_cards(root)
    install(root).check_returncode()
    install(tmp_path / "other", seed="other").check_returncode()
    assert read_cards(root) == cards
    assert len({card.uuid for card in cards + read_cards(tmp_path / "other")}) == 4


def test_the_unit_is_enabled(root):
    assert (
        "kernel_module load"
        in (root / "etc/systemd/system/multi-user.target.wants/nvidia-simulator.service").read_text()
    )


def test_an_unknown_model_installs_nothing(tmp_path):
    result = install(tmp_path, cards="T4,T5")
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "unknown card model 'T5'; choose from T4" in result.stderr


@pytest.mark.parametrize(
    ("request_text", "minors"), [("all", [0, 1]), ("none", []), ("1", [1]), ("{uuid}", [1]), ("{uuid},0,1", [1, 0])]
)
def test_the_runtime_grants_the_named_cards_and_then_runs_runc(root, create, request_text, minors):
    result, spec = create("NVIDIA_VISIBLE_DEVICES=" + request_text.format(uuid=read_cards(root)[1].uuid))
    assert result.stdout.startswith("runc --root /run/runc --log")
    assert device_paths(spec) == [*CONTROL_NODES, *(f"/dev/nvidia{minor}" for minor in minors)]
    denial, *rules = spec["linux"]["resources"]["devices"]
    assert not denial["allow"]
    assert [(rule["major"], rule["minor"]) for rule in rules] == [
        (device["major"], device["minor"]) for device in spec["linux"]["devices"]
    ]


@pytest.mark.parametrize(("debian", "directory"), [(True, f"/{LIBRARY_DIRECTORY}"), (False, "/usr/lib64")])
def test_libraries_go_where_the_images_loader_looks_and_only_the_state_is_writable(create, debian, directory):
    _, spec = create("NVIDIA_VISIBLE_DEVICES=0", debian=debian)
    assert all(Path(mount["source"]).exists() for mount in spec["mounts"])
    assert {mount["destination"]: "rw" in mount["options"] for mount in spec["mounts"]} == {
        f"{directory}/libcuda.so.1": False,
        f"{directory}/libnvidia-ml.so.1": False,
        "/usr/bin/nvidia-smi": False,
        "/run/nvidia-simulator": True,
    }


@pytest.mark.parametrize("values", [[], [""], ["void"], ["all", "void"]])
def test_a_container_that_asks_for_nothing_is_left_alone(create, values):
    result, spec = create(*(f"NVIDIA_VISIBLE_DEVICES={value}" for value in values))
    assert (result.returncode, spec["mounts"], device_paths(spec)) == (0, [], [])


def test_a_node_that_the_device_plugin_already_gave_is_not_added_twice(create):
    _, spec = create("NVIDIA_VISIBLE_DEVICES=0", devices=[{"path": "/dev/nvidia0"}])
    assert device_paths(spec) == ["/dev/nvidia0", *CONTROL_NODES]


def test_an_unknown_card_stops_the_container_with_the_reason_in_runcs_log(create, tmp_path):
    result, _ = create("NVIDIA_VISIBLE_DEVICES=GPU-elsewhere")
    assert (result.returncode, result.stdout) == (1, "")
    assert "GPU-elsewhere: unknown device" in json.loads((tmp_path / "log.json").read_text())["msg"]


def test_an_unloaded_driver_stops_the_container(root, create):
    kernel_module.unload(root)
    result, _ = create("NVIDIA_VISIBLE_DEVICES=all")
    assert result.returncode == 1
    assert "driver not loaded" in result.stderr


def test_other_verbs_go_straight_to_runc(root):
    assert call(root, "nvidia-container-runtime", "kill", "id", "9").stdout == "runc kill id 9\n"


def test_nvidia_ctk_gives_its_version_and_refuses_the_rest(root):
    assert call(root, "nvidia-ctk", "--version").stdout.startswith("NVIDIA Container Toolkit CLI version 1.")
    refused = call(root, "nvidia-ctk", "cdi", "generate")
    assert refused.returncode == 1
    assert "supports only --version" in refused.stderr
