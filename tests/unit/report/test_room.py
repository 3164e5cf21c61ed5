import random
import subprocess
import sys
from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.paths import ROOT
from ansible_collections.hami.gpu.plugins.plugin_utils.room import Fill, Room
from ansible_collections.hami.gpu.runtime.hami.model.pods import read_pod
from ansible_collections.hami.gpu.runtime.hami.placement.placer import DoesNotFit, Placer
from hami.model.grants import HAMI_DEVICES_ANNOTATION
from tests.support.objects import A100, T4, cards, container, pod
from tests.support.report import node, tenant

TAINT = {"key": "team", "value": "vision", "effect": "NoSchedule"}


def asking(**amounts):
    return pod("new", container(**{"gpu": 1, **amounts}))


def destinations(room, *drained, pods=None):
    return {move.pod.name: move.to for move in room.after_draining(drained, pods)}


def test_copies_fill_what_tenants_leave():
    pods = [tenant("one", "a", 6000), tenant("done", "a", 6000, phase="Succeeded")]
    assert Room([node("a", T4), node("cpu")], pods, {}).fill(asking(gpumem=4000)) == {"a": Fill(2, 1360)}


def test_slots_cores_and_the_nodes_own_amounts_end_the_count():
    nodes = [node("a", T4), node("few-pods", T4, amounts={"pods": "2"}), node("no-agent", T4, allocatable=0)]
    room = Room(nodes, [], {})
    assert [fill.pods for fill in room.fill(asking(gpumem=1)).values()] == [10, 2, 0]
    assert room.fill(asking(gpumem=1, gpucores=30))["a"].pods == 3
    hungry = asking(gpumem=1)
    hungry["spec"]["containers"][0]["resources"]["limits"]["cpu"] = "3500m"
    assert room.fill(hungry)["a"].pods == 4


def test_other_pods_count_by_what_kube_scheduler_reads():
    odd = container(extra={"resources": {"limits": {"cpu": "2"}}, "env": [{"name": "HAMI_GPU_LIMITS", "value": "x"}]})
    pods = [pod("odd", odd, nodeName="a", overhead={"cpu": "1"}, resources={"requests": {"cpu": "11"}})]
    small = asking(gpumem=1)
    small["spec"]["containers"][0]["resources"]["requests"] = {"cpu": "1"}
    assert Room([node("a", T4)], pods, {}).fill(small)["a"].pods == 4


def test_the_releases_values_count():
    values = {
        "devices": {"nvidia": {"memoryFactor": 1024}},
        "scheduler": {"defaultSchedulerPolicy": {"gpuSchedulerPolicy": "mutex"}},
    }
    assert Room([node("a", T4, A100)], [], values).fill(asking(gpumem=16))["a"].pods == 1


def test_a_pod_that_hami_started_holds_its_slice():
    annotations = {HAMI_DEVICES_ANNOTATION: f"{T4.uuid},NVIDIA,15000,0:;"}
    old = pod("old", container(gpu=1, gpumem=15000), annotations=annotations, nodeName="a")
    assert Room([node("a", T4)], [old], {}).fill(asking(gpumem=1000))["a"] == Fill(0, 360)


@pytest.mark.parametrize("policy", ["spread", "binpack"])
@pytest.mark.parametrize("seed", range(8))
def test_the_count_is_what_the_scheduler_grants_one_by_one(seed, policy):
    chance = random.Random(seed)
    nodes = [
        node(f"n{n}", *cards(4, memory_mib=chance.choices([8000, 24000], k=4), healthy=[n > 0, True, True, True]))
        for n in range(3)
    ]
    item = asking(gpu=chance.randint(1, 3), gpumem=chance.randint(1000, 9000), gpucores=chance.choice([0, 15, 40]))
    room = Room(nodes, [], {"scheduler": {"defaultSchedulerPolicy": {"gpuSchedulerPolicy": policy}}})
    placer = Placer(room.ledger, card_policies=[policy])
    for name, fill in room.fill(item).items():
        for copy in range(fill.pods):
            one = replace(read_pod(item), uid=f"{name}-{copy}")
            room.ledger.hold(one, name, placer.grant(one, name))
        with pytest.raises(DoesNotFit):
            placer.grant(read_pod(item), name)


def test_a_size_that_the_webhook_refuses_is_an_error():
    with pytest.raises(SiteError, match="write 4096"):
        Room([], [], {}).fill(asking(gpumem="4Gi"))


def test_moved_pods_share_the_room_and_leave_no_trace():
    pods = [tenant("small", "a", 5000), tenant("large", "a", 9000), tenant("there", "b", 4000)]
    room = Room([node("a", T4), node("b", T4), node("cpu")], [*pods, pod("plain", container(), nodeName="a")], {})
    before = room.fill(asking(gpumem=1))
    large, small = room.after_draining(["a"])
    assert (large.to, small.to) == ("b", "")
    assert small.why_not == "1 node: too little nvidia.com/gpu; 1 node: 1/1 CardInsufficientMemory"
    assert room.fill(asking(gpumem=1)) == before
    assert destinations(room, "a", "b") == {"small": "", "large": "", "there": ""}


def needing(**term):
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}


def rule(key, operator, *values):
    return [{"key": key, "operator": operator, "values": list(values)}]


@pytest.mark.parametrize(
    ("other", "spec", "fits"),
    [
        ({}, {}, True),
        ({"cordoned": True}, {}, False),
        ({"ready": False}, {}, False),
        ({"taints": [TAINT]}, {}, False),
        ({"taints": [TAINT]}, {"tolerations": [TAINT]}, True),
        ({"taints": [{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}]}, {}, False),
        ({}, {"nodeSelector": {"zone": "1"}}, False),
        ({"labels": {"zone": "1"}}, {"nodeSelector": {"zone": "1"}}, True),
        ({}, {"affinity": needing(matchFields=rule("metadata.name", "In", "a"))}, False),
        ({}, {"affinity": needing()}, False),
        ({"labels": {"zone": "2"}}, {"affinity": needing(matchExpressions=rule("zone", "Gt", "1"))}, True),
        ({"labels": {"zone": "2"}}, {"affinity": needing(matchExpressions=rule("zone", "NotIn", "2"))}, False),
    ],
)
def test_a_pod_moves_only_to_a_node_that_admits_it(other, spec, fits):
    room = Room([node("a", T4), node("b", T4, **other)], [tenant("one", "a", 1000, **spec)], {})
    assert destinations(room, "a") == {"one": "b" if fits else ""}


def test_another_plugins_node_takes_whole_cards_only():
    whole = [pod(name, container(gpu=1), nodeName="a") for name in ("first", "second")]
    room = Room([node("a", T4), node("b", allocatable=1)], [*whole, tenant("slice", "a", 1000)], {})
    assert destinations(room, "a") == {"first": "b", "second": "", "slice": ""}


def test_named_pods_move_by_any_resource():
    npu = {"huawei.com/Ascend910": "1"}
    pods = [pod(name, {"name": "main", "resources": {"limits": npu}}, nodeName="a") for name in ("one", "two")]
    room = Room([node("a", amounts=npu), node("b", amounts=npu), node("cpu")], pods, {})
    assert destinations(room, "a", pods=pods) == {"one": "b", "two": ""}


def test_numpy_is_needed_only_when_asked():
    script = f"import sys; sys.modules['numpy'] = None; from {Room.__module__} import Room; Room([], [], {{}})"
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "collections", capture_output=True, text=True)
    assert "Run `pip install numpy` there" in done.stderr.splitlines()[-1]
