import pytest

from hami.agent.cdi import for_every_runtime
from hami.agent.injection import Injector
from tests.support.agent import agent_settings

NAMES = ["k8s.device-plugin.nvidia.com/gpu=GPU-aa", "k8s.device-plugin.nvidia.com/gpu=GPU-bb"]


def allocation(host, **values):
    return Injector(agent_settings(host, **values), {"GPU-aa": 3, "GPU-bb": 0}).allocation(["GPU-aa", "GPU-bb"])


def make_devices(folder, *names):
    folder.mkdir(parents=True)
    for name in names:
        (folder / name).touch()


@pytest.mark.parametrize(
    ("strategy", "visible", "mounts", "annotated", "named"),
    [
        ("envvar", "GPU-aa,GPU-bb", [], [], []),
        ("volume-mounts", "/var/run/nvidia-container-devices", ["GPU-aa", "GPU-bb"], [], []),
        ("cdi-annotations", "void", [], [",".join(NAMES)], []),
        ("cdi-cri", "void", [], [], NAMES),
    ],
)
def test_each_strategy_names_the_cards_in_its_own_way_only(tmp_path, strategy, visible, mounts, annotated, named):
    answer = allocation(tmp_path, deviceListStrategy=strategy)
    assert [(entry.key, entry.value) for entry in answer.envs] == [("NVIDIA_VISIBLE_DEVICES", visible)]
    assert [mount.container_path.removeprefix(f"{visible}/") for mount in answer.mounts] == mounts
    assert [entry.value for entry in answer.annotations if entry.key.startswith("cdi.k8s.io/")] == annotated
    assert [device.name for device in answer.cdi_devices] == named


@pytest.mark.parametrize(
    ("root", "folder"), [("/run/nvidia/driver", "/run/nvidia/driver/dev"), ("/opt/driver", "/dev")]
)
def test_device_nodes_come_from_the_drivers_own_dev_if_it_has_one(tmp_path, root, folder):
    for place in ("dev", "run/nvidia/driver/dev"):
        make_devices(tmp_path / place, "nvidia0", "nvidia1", "nvidia3", "nvidiactl")
    paths = [
        (device.container_path, device.host_path) for device in allocation(tmp_path, nvidiaDriverRoot=root).devices
    ]
    assert paths == [(f"/dev/{name}", f"{folder}/{name}") for name in ("nvidia3", "nvidia0", "nvidiactl")]


def test_the_spec_loses_what_older_runtimes_reject_and_the_device_that_is_every_card():
    nodes = {"deviceNodes": [{"path": "/dev/nvidia0"}]}
    devices = [
        {"name": name, "annotations": {}, "containerEdits": nodes | {"additionalGids": [44]}}
        for name in ("GPU-aa", "all")
    ]
    spec = for_every_runtime(
        {"cdiVersion": "0.7.0", "kind": "k/gpu", "devices": devices, "containerEdits": {"env": ["A=1"]}}
    )
    assert spec == {
        "cdiVersion": "0.5.0",
        "kind": "k/gpu",
        "devices": [{"name": "GPU-aa", "containerEdits": nodes}],
        "containerEdits": {"env": ["A=1"]},
    }
