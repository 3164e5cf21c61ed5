"""The installer, and the stand-in for NVIDIA's container runtime."""

import json
from pathlib import Path

import pytest

from simulator.host import kernel_module
from simulator.host.layout import LIBRARY_DIRECTORY, RUNTIME_SETTINGS
from simulator.host.setup import read_cards

CONTROL_NODES = ["/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"]
STRICT = "accept-nvidia-visible-devices-envvar-when-unprivileged = false\n"
BY_MOUNTS = "accept-nvidia-visible-devices-as-volume-mounts = true\n"


@pytest.fixture
def create(call, tmp_path):
    """Calls the runtime as containerd does, and returns its result and the edited spec."""

    def create_container(*variables, devices=(), mounts=(), capabilities=()):
        linux = {"devices": list(devices), "resources": {"devices": [{"allow": False, "access": "rwm"}]}}
        process = {"env": list(variables), "capabilities": {"bounding": list(capabilities)}}
        spec = {"process": process, "root": {"path": "rootfs"}, "mounts": list(mounts), "linux": linux}
        (tmp_path / "config.json").write_text(json.dumps(spec))
        options = ["--root", "/run/runc", "--log", tmp_path / "log.json", "--log-format", "json"]
        result = call("nvidia-container-runtime", *options, "create", "--bundle", tmp_path, "--pid-file", "p", "id")
        return result, json.loads((tmp_path / "config.json").read_text())

    return create_container


def device_paths(spec):
    return [device["path"] for device in spec["linux"]["devices"]]


def test_uuids_follow_the_seed_and_installing_again_keeps_them(root, install, tmp_path):
    cards = read_cards(root)
    install(root).check_returncode()
    install(tmp_path / "other", seed="other").check_returncode()
    assert read_cards(root) == cards
    assert len({card.uuid for card in cards + read_cards(tmp_path / "other")}) == 4


def test_the_unit_is_enabled(root):
    assert (
        "nvidia-simulator load"
        in (root / "etc/systemd/system/multi-user.target.wants/nvidia-simulator.service").read_text()
    )


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["T4,T5"], "unknown card model 'T5'; choose from T4"),
        ([",".join(["T4"] * 17)], "at most 16"),
        (["T4:1g.5gb"], "T4 has no MIG profile '1g.5gb'; it has none"),
        (["A100:4g.20gb+4g.20gb"], "do not fit"),
        (["A100:3g.20gb+3g.20gb+1g.5gb"], "do not fit"),
        ([",".join(["A100:" + "+".join(["1g.5gb"] * 7)] * 9)], "at most 56"),
        (["custom:A10G:24Gi"], "has '24Gi' MiB"),
        (["custom::1024"], "printable ASCII"),
        (["custom:two\nlines:1024"], "printable ASCII"),
        (["T4", "--numa-nodes=0"], "give 1 to 16"),
    ],
)
def test_a_machine_that_cannot_exist_installs_nothing(install, tmp_path, arguments, reason):
    result = install(tmp_path, "worker", *arguments)
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert reason in result.stderr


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


def test_libraries_go_where_any_images_loader_looks_and_only_the_state_is_writable(create):
    _, spec = create("NVIDIA_VISIBLE_DEVICES=0")
    assert all(Path(mount["source"]).exists() for mount in spec["mounts"])
    assert {mount["destination"]: "rw" in mount["options"] for mount in spec["mounts"]} == {
        f"/{LIBRARY_DIRECTORY}/libcuda.so.1": False,
        f"/{LIBRARY_DIRECTORY}/libnvidia-ml.so.1": False,
        "/usr/lib64/libcuda.so.1": False,
        "/usr/lib64/libnvidia-ml.so.1": False,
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


def test_other_verbs_go_straight_to_runc(call):
    assert call("nvidia-container-runtime", "kill", "id", "9").stdout == "runc kill id 9\n"


def test_a_lost_card_stops_only_the_containers_that_name_it(call, create):
    call("nvidia-simulator", "lose", "0").check_returncode()
    assert "GPU is lost" in create("NVIDIA_VISIBLE_DEVICES=0")[0].stderr
    assert create("NVIDIA_VISIBLE_DEVICES=1")[0].returncode == 0


@pytest.mark.parametrize(
    ("settings", "source", "capabilities", "expected"),
    [
        ("", "/dev/null", [], ["/dev/nvidia0"]),
        (STRICT, "/dev/null", ["CAP_CHOWN"], []),
        (STRICT, "/dev/null", ["CAP_SYS_ADMIN"], ["/dev/nvidia0"]),
        (BY_MOUNTS, "/dev/null", [], ["/dev/nvidia1"]),
        (BY_MOUNTS, "/tmp/volume", [], ["/dev/nvidia0"]),
        (STRICT + BY_MOUNTS, "/dev/null", [], ["/dev/nvidia1"]),
        (STRICT + BY_MOUNTS, "/tmp/volume", [], []),
    ],
)
def test_the_settings_choose_between_the_variable_and_mounts(root, create, settings, source, capabilities, expected):
    (root / RUNTIME_SETTINGS).write_text(settings + (root / RUNTIME_SETTINGS).read_text())
    mount = {"source": source, "destination": f"/var/run/nvidia-container-devices/{read_cards(root)[1].uuid}"}
    result, spec = create("NVIDIA_VISIBLE_DEVICES=0", mounts=[mount], capabilities=capabilities)
    assert (result.returncode, device_paths(spec)[3:]) == (0, expected)
    assert (spec["mounts"] == [mount]) == (not expected)


def test_broken_settings_stop_the_container_and_survive_another_install(root, install, create):
    (root / RUNTIME_SETTINGS).write_text(STRICT + STRICT)
    install(root).check_returncode()
    assert "error loading config" in create("NVIDIA_VISIBLE_DEVICES=0")[0].stderr


@pytest.mark.parametrize("cards", ["T4,A100:1g.5gb+3g.20gb"])
def test_a_mig_instance_brings_its_card_and_its_own_capability_nodes(root, create):
    _, spec = create(f"NVIDIA_VISIBLE_DEVICES={read_cards(root)[1].instances[1].uuid}")
    assert device_paths(spec)[3:] == ["/dev/nvidia1", *(f"/dev/nvidia-caps/nvidia-cap{n}" for n in (156, 157))]
