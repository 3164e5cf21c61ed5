from dataclasses import replace

import pytest

from hami.model.vocabulary import MIB
from tests.support.objects import A100, T4

USED, LIMIT = "hami_vgpu_memory_used_bytes", "hami_vgpu_memory_limit_bytes"


def test_metrics_have_hamis_names_labels_and_units(node):
    node.cards = [T4]
    node.pod("web", main=3000, proxy=0)
    node.process("web", 500)
    node.busy[T4.uuid] = {node.process("web", 200): 30}
    node.after(1)
    node.now += 4
    found = node.scrape()

    nodeless = {"device_uuid": T4.uuid, "device_index": "0", "device_type": "NVIDIA-Tesla T4", "zone": "vGPU"}
    card = nodeless | {"node": "n1"}
    old_card = {"nodeid": "n1", "deviceuuid": T4.uuid, "deviceidx": "0", "devicetype": T4.model, "zone": "vGPU"}
    use = {"namespace": "team", "pod": "web", "container": "main", "vdevice_index": "0", "device_uuid": T4.uuid}
    old = {"podnamespace": "team", "podname": "web", "ctrname": "main", "vdeviceid": "0", "deviceuuid": T4.uuid}
    use["zone"] = old["zone"] = "vGPU"
    expected = {
        "hami_host_gpu_memory_used_bytes": (card, 700 * MIB),
        "hami_host_gpu_utilization_ratio": (card, 30),
        "hami_host_gpu_memory_controller_utilization_ratio": (nodeless, 7),
        "hami_host_gpu_healthy": (card, 1),
        "hami_host_gpu_unowned_memory_bytes": (card, 0),
        USED: (use, 700 * MIB),
        LIMIT: (use, 3000 * MIB),
        "hami_container_device_memory_bytes": (use, 700 * MIB),
        "hami_container_device_utilization_ratio": (use, 30),
        "hami_container_last_kernel_elapsed_seconds": (use, 4),
        "hami_container_memory_over_limit_bytes": (use, 0),
        "HostGPUMemoryUsage": (old_card, 700 * MIB),
        "HostCoreUtilization": (old_card, 30),
        "vGPU_device_memory_usage_in_bytes": (old, 700 * MIB),
        "vGPU_device_memory_limit_in_bytes": (old, 3000 * MIB),
        "Device_memory_desc_of_container": (old, 700 * MIB),
        "Device_utilization_desc_of_container": (old, 30),
        "Device_last_kernel_of_container": (old, 4),
    }
    assert found.pop("hami_build_info")[0][0]["version"] == "1"
    assert {name: samples for name, samples in found.items() if samples} == {
        name: [sample] for name, sample in expected.items()
    }


def test_the_model_has_the_prefix_that_hamis_monitor_gives_it(node):
    models = [labels["device_type"] for labels, _ in node.scrape()["hami_host_gpu_healthy"]]
    assert models == ["NVIDIA-Tesla T4", "NVIDIA-NVIDIA A100-SXM4-40GB"]


def test_an_idle_container_is_listed_and_a_deleted_one_is_not(node):
    node.pod("idle", main=1000)
    gone = node.pod("gone", main=1000)
    node.process("gone", 300)
    node.process(None, 50)
    node.after()
    assert node.mib(USED) == {"idle/main": 0, "gone/main": 300}

    del node.items[gone.uid]
    node.after()
    assert node.mib(USED) == {"idle/main": 0}
    assert [value / MIB for _, value in node.scrape()["hami_host_gpu_unowned_memory_bytes"]] == [350, 0]


def test_graphics_memory_counts_once(node):
    node.pod("game", main=1000)
    both, only_drawing = node.process("game", 300), node.process("game", 0)
    del node.computing[T4.uuid][only_drawing]
    node.drawing[T4.uuid] = {both: 300, only_drawing: 200}
    node.after()
    assert node.mib(USED) == {"game/main": 500}


def test_a_card_that_cannot_tell_its_utilisation_shows_none(node):
    node.pod("web", main=1000)
    node.busy[T4.uuid] = None
    node.after()
    assert node.mib(LIMIT) == {"web/main": 1000}
    assert not node.scrape()["hami_container_device_utilization_ratio"]


def test_a_lost_card_hides_only_its_own_tenants_until_it_is_back(node):
    node.pod("a", main=1000), node.pod("b", A100, main=1000)
    node.process("a", 100), node.process("b", 200, A100)
    node.lost, node.cards = {T4.uuid}, [replace(T4, healthy=False), A100]
    node.after(1)
    assert node.mib(USED) == {"b/main": 200}
    assert [value for _, value in node.scrape()["hami_host_gpu_healthy"]] == [0, 1]

    node.lost = set()
    node.after()
    assert node.mib(USED) == {"a/main": 100, "b/main": 200}


@pytest.mark.parametrize("name", ["region", "limits", "feedback", "stray.cache"])
@pytest.mark.parametrize("content", [b"", b"\xff" * 5000], ids=["truncated", "corrupt"])
def test_a_damaged_file_changes_no_figure_and_stops_no_feedback(node, name, content):
    broken, sound = (node.directories.path_of(node.pod(one, main=1000).uid, "main") for one in ("broken", "sound"))
    node.process("broken", 1500), node.process("sound", 200)
    (broken / name).write_bytes(content)
    before = (sound / "feedback").read_bytes()

    node.after(2)

    assert node.mib(USED) == {"broken/main": 1500, "sound/main": 200}
    assert node.mib(LIMIT) == {"broken/main": 1000, "sound/main": 1000}
    assert [warning[0] for warning in node.warnings] == ["broken"]
    assert (200 * MIB).to_bytes(8, "little") in (sound / "feedback").read_bytes().removeprefix(before)


def test_one_reading_of_a_card_serves_the_feedback_too(node):
    node.pod("a", main=1000), node.pod("b", A100, main=1000)
    node.after(1, 1)
    assert node.nvml_calls == 3 * len(node.cards)
