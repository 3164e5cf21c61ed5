from pathlib import Path

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.checks.smoke import RUN_LABEL
from simulator.cluster import driver, messages
from simulator.cluster.rules import Injector
from simulator.host import injection
from simulator.host.layout import instance_nodes
from simulator.host.setup import Setup

SETUP = Setup("node", "T4,L40S,H100:1g.10gb+3g.40gb")
ALL = {"nvml-mock.nvidia.com/devices": "true"}
OUT = {"nvml-mock.nvidia.com/inject": "false"}
CONTROL = ["/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"]
CONTROL_DEVICES = [{"path": path, "major": 120, "minor": 255 - index} for index, path in enumerate(CONTROL)]


def allocation(minor, major=120):
    return {"devices": [{"path": f"/dev/nvidia{minor}", "major": major, "minor": minor}]}


@pytest.fixture
def adjust(tree, tmp_path):
    driver.load_once(tree, tmp_path / "root", SETUP)

    def adjust(namespace="team", annotations=None, labels=None, **container):
        maps = {"annotations": annotations or {}, "labels": labels or {}}
        pod = {name: [{"key": key, "value": value} for key, value in pairs.items()] for name, pairs in maps.items()}
        request = messages.CreateRequest(pod={"namespace": namespace, **pod}, container=container)
        return Injector(tmp_path / "root", "hami-system", ["quiet"]).adjust(request.pod, request.container)

    return adjust


def added_devices(response):
    return [device.path for device in response.adjust.linux.devices]


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"annotations": ALL},
        {"env": ["NVIDIA_VISIBLE_DEVICES=all"]},
        {"namespace": "hami-system", "labels": {RUN_LABEL: "1"}},
    ],
)
def test_an_allocation_gets_the_driver_and_no_other_card(adjust, tmp_path, case):
    response = adjust(linux=allocation(1), **case)
    assert added_devices(response) == CONTROL
    assert [(mount.destination, mount.options) for mount in response.adjust.mounts] == [
        (f"/{mount.container}", mount.options) for mount in injection.mounts(tmp_path / "root")
    ]
    assert all(Path(mount.source).exists() for mount in response.adjust.mounts)


def test_an_annotated_pod_gets_every_card(adjust):
    assert {*CONTROL, "/dev/nvidia0", "/dev/nvidia1", "/dev/nvidia2"} <= set(added_devices(adjust(annotations=ALL)))


def test_a_mig_allocation_gets_its_instance_alone(adjust):
    instance = SETUP.make_cards()[2].instances[1]
    response = adjust(linux={"devices": CONTROL_DEVICES}, env=[f"NVIDIA_VISIBLE_DEVICES=0,{instance.uuid}"])
    assert added_devices(response) == ["/dev/nvidia2", *(f"/{node.path}" for node in instance_nodes(2, instance.id))]


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"env": ["NVIDIA_VISIBLE_DEVICES=all"]},
        {"annotations": {"nvml-mock.nvidia.com/devices": "false"}},
        {"linux": allocation(0, major=195)},
        {"linux": allocation(0), "annotations": OUT},
        {"annotations": ALL | OUT},
        {"annotations": ALL, "namespace": "quiet"},
        {"annotations": ALL, "namespace": "kube-system", "labels": {RUN_LABEL: "1"}},
        {"linux": allocation(0), "namespace": "hami-system"},
    ],
)
def test_every_other_container_is_untouched(adjust, case):
    assert adjust(**case).SerializeToString() == b""


def test_a_path_that_is_taken_stays(adjust):
    response = adjust(annotations=ALL, mounts=[{"destination": "/usr/bin/nvidia-smi"}])
    assert "/usr/bin/nvidia-smi" not in [mount.destination for mount in response.adjust.mounts]


def test_during_an_update_the_second_plugin_adds_nothing(adjust):
    first = adjust(annotations=ALL).adjust
    assert not adjust(annotations=ALL, mounts=first.mounts, linux={"devices": first.linux.devices}).HasField("adjust")
