import json
from dataclasses import replace

import pytest

from hami.model.nodes import read_node
from hami.model.pods import read_pod
from hami.model.quotas import read_quota
from hami.model.vocabulary import STANDARD
from hami.placement.ledger import Ledger
from hami.placement.placer import DoesNotFit, Placer
from hami.placement.usage import Usage
from tests.support.objects import A100, T4, cards, container, node, pod, quota

SIDECAR = {"restartPolicy": "Always"}
NUMA_BIND = {"nvidia.com/numa-bind": "true"}


def placer_of(*some_cards, quotas=(), **options):
    ledger = Ledger()
    ledger.set_node(read_node(node("n1", *some_cards, **options)))
    for one in quotas:
        ledger.quotas.set(read_quota(one))
    return Placer(ledger)


def admit(placer, item, node_name="n1"):
    read = read_pod(item)
    fits = len(placer.rank(read, placer.ledger.table.rows_of([node_name])).fitting)
    try:
        grant = placer.grant(read, node_name)
    except DoesNotFit:
        assert not fits
        raise
    assert fits
    placer.ledger.hold(read, node_name, grant)
    return [part.uuid for slices in grant.values() for part in slices]


def with_policy(name, policy, annotations=None, **amounts):
    return pod(name, container(**amounts), annotations={"hami.io/gpu-scheduler-policy": policy, **(annotations or {})})


def on_card(name, index, **amounts):
    return pod(name, container(**amounts), annotations={"nvidia.com/use-gpuuuid": f"GPU-{index}"})


@pytest.mark.parametrize(
    ("card", "first", "second", "reason"),
    [
        (T4, {"gpumem": 9000}, {"gpumem": 9000}, "1/1 CardInsufficientMemory"),
        (T4, {"gpumem": 1, "gpucores": 60}, {"gpumem": 1, "gpucores": 60}, "1/1 CardInsufficientCore"),
        (T4, {"gpumem": 1}, {"gpumem": 1, "gpucores": 100}, "1/1 ExclusiveDeviceAllocateConflict"),
        (T4, {"gpumem": 1, "gpucores": 100}, {"gpumem": 1}, "1/1 CardComputeUnitsExhausted"),
        (T4, {"gpumem": 1}, {"gpu": 2, "gpumem": 1}, "NodeInsufficientDevice"),
        (replace(T4, slots=1), {"gpumem": 1}, {"gpumem": 1}, "1/1 CardTimeSlicingExhausted"),
    ],
)
def test_refusals_use_hamis_reasons_and_end_when_the_room_is_freed(card, first, second, reason):
    placer = placer_of(card)
    admit(placer, pod("a", container(**first)))
    with pytest.raises(DoesNotFit, match=f"^{reason}$"):
        admit(placer, pod("b", container(**second)))
    placer.ledger.release("uid-a")
    assert admit(placer, pod("b", container(**second | {"gpu": 1}))) == [card.uuid]


def test_each_card_is_counted_under_the_first_reason_that_applies():
    mixed = cards(
        5, healthy=[False, True, True, True, True], mode=["mig", "hami-core", "mig", "hami-core", "hami-core"]
    )
    placer = placer_of(*mixed, annotations={"hami.io/device-cordon": "GPU-0, GPU-1"})
    with pytest.raises(DoesNotFit) as refusal:
        admit(placer, pod("a", container(gpu=2, gpumem=1), annotations={"nvidia.com/nouse-gpuuuid": "GPU-3"}))
    reasons = "AllocatedCardsInsufficientRequest CardCordoned CardNotHealth CardTypeMismatch CardUuidMismatch"
    assert str(refusal.value) == ", ".join(f"1/5 {reason}" for reason in reasons.split())


def test_scaled_cards_take_more_than_they_have():
    placer = placer_of(replace(T4, memory_mib=30720, cores=200))
    for name in "ab":
        admit(placer, pod(name, container(gpumem=15000, gpucores=100)))
    assert placer.ledger.used("n1", T4.uuid) == Usage(2, 30000, 200)


@pytest.mark.parametrize(
    ("key", "value"),
    [("use-gputype", " t4 ,H100"), ("nouse-gputype", "a100"), ("use-gpuuuid", T4.uuid), ("nouse-gpuuuid", A100.uuid)],
)
def test_annotations_choose_among_cards(key, value):
    assert admit(placer_of(T4, A100), pod("a", container(gpumem=1), annotations={f"nvidia.com/{key}": value})) == [
        T4.uuid
    ]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("", 1),
        ("spread", 1),
        ("nonsense", 1),
        ("binpack", 0),
        ("numa,binpack", 3),
        ("numa,spread", 2),
        ("binpack,mutex", 1),
    ],
)
def test_card_policies(policy, expected):
    placer = placer_of(*cards(4, numa=[0, 0, 1, 1]))
    for index, memory in ((0, 9000), (2, 1000), (3, 5000)):
        admit(placer, on_card(f"tenant-{index}", index, gpumem=memory))
    assert admit(placer, with_policy("new", policy, gpumem=1000)) == [f"GPU-{expected}"]


def test_the_request_counts_in_a_cards_score():
    chosen = [admit(placer_of(A100, T4), with_policy("a", policy, gpumem=8000)) for policy in ("spread", "binpack")]
    assert chosen == [[A100.uuid], [T4.uuid]]


@pytest.mark.parametrize(("weights", "expected"), [("slot=0,core=1,memory=0", 0), ("memory = 3, slot=1,core=1", 1)])
def test_scoring_weights(weights, expected):
    placer = placer_of(*cards(2))
    admit(placer, on_card("busy", 0, gpumem=100, gpucores=60))
    admit(placer, on_card("large", 1, gpumem=6000))
    item = with_policy("new", "binpack", {"hami.io/device-scoring-weights": weights}, gpumem=100)
    assert admit(placer, item) == [f"GPU-{expected}"]


def test_numa_bind_keeps_a_containers_cards_together():
    placer = placer_of(*cards(4, numa=[0, 0, 1, 1]))
    admit(placer, on_card("fills", 3, gpu=1))
    assert admit(placer, pod("a", container(gpu=2, gpumem=9000), annotations=NUMA_BIND)) == ["GPU-0", "GPU-1"]
    placer.ledger.release("uid-a")
    admit(placer, on_card("fills-too", 0, gpu=1))
    with pytest.raises(DoesNotFit, match="2/4 NumaNotFit"):
        admit(placer, pod("b", container(gpu=2, gpumem=9000), annotations=NUMA_BIND))


def links(count, **strong):
    def score(one, other):
        return strong.get(f"_{one}_{other}", 10)

    entries = [
        {"uuid": f"GPU-{a}", "score": {f"GPU-{b}": score(a, b) for b in range(count) if a != b}} for a in range(count)
    ]
    return {"hami.io/node-nvidia-score": json.dumps(entries)}


@pytest.mark.parametrize(("count", "expected"), [(2, [0, 2]), (3, [0, 2, 3]), (1, [1])])
def test_topology_takes_the_best_linked_set_and_the_worst_linked_single_card(count, expected):
    # Cards 1 and 3 disagree about their link, so it counts as none.
    placer = placer_of(*cards(4), annotations=links(4, _0_2=400, _2_0=400, _2_3=200, _3_2=200, _1_3=900))
    assert admit(placer, with_policy("a", "topology-aware", gpu=count)) == [f"GPU-{index}" for index in expected]


def test_topology_stays_quick_and_right_on_many_cards():
    island = {f"_{a}_{b}": 500 for a in range(0, 24, 3) for b in range(0, 24, 3)}
    placer = placer_of(*cards(24), annotations=links(24, **island))
    assert admit(placer, with_policy("a", "topology-aware", gpu=8)) == [f"GPU-{index}" for index in range(0, 24, 3)]


def test_init_containers_take_turns_and_sidecars_stay():
    placer = placer_of(T4)
    init = [container("side", gpumem=2000, extra=SIDECAR), container("i1", gpumem=10000), container("i2", gpumem=9000)]
    item = pod("a", container("x", gpumem=3000), container("injected"), container("y", gpumem=3000), init=init)
    admit(placer, item)
    assert placer.ledger.used("n1", T4.uuid) == Usage(slots=3, memory_mib=12000, cores=0)
    item["status"]["conditions"] = [{"type": "Initialized", "status": "True"}]
    placer.ledger.hold(read_pod(item), "n1", placer.ledger.tenants["uid-a"].grant)
    assert placer.ledger.used("n1", T4.uuid) == Usage(slots=3, memory_mib=8000, cores=0)


def test_only_whole_card_pods_go_to_another_plugins_node():
    placer = placer_of(allocatable=8)
    assert admit(placer, pod("whole", container(gpu=2))) == []
    for item, node_name in ((pod("slice", container(gpumem=1)), "n1"), (pod("whole", container(gpu=1)), "unknown")):
        with pytest.raises(DoesNotFit, match="node unregistered"):
            admit(placer, item, node_name)


def test_a_default_slice_size_keeps_no_pod_off_another_plugins_node():
    words = replace(STANDARD, default_memory=4000)
    assert placer_of(allocatable=8).grant(read_pod(pod("plain", container(gpu=1)), words), "n1") == {}
    with pytest.raises(DoesNotFit):
        placer_of(allocatable=8).grant(read_pod(pod("slice", container(gpu=1, gpucores=10)), words), "n1")


def test_a_node_keeps_its_tenants_when_its_cards_are_registered_anew():
    placer = placer_of(T4)
    admit(placer, pod("a", container(gpumem=9000)))
    placer.ledger.remove_node("n1")
    placer.ledger.set_node(read_node(node("n2", T4)))
    placer.ledger.set_node(read_node(node("n1", A100, T4)))
    assert [placer.ledger.used(name, T4.uuid).memory_mib for name in ("n1", "n2")] == [9000, 0]


def test_quotas_count_cards_times_amount_and_the_strictest_applies():
    placer = placer_of(*cards(4), quotas=[quota("loose", gpumem=50000, gpucores=50), quota("tight", gpumem=5000)])
    admit(placer, pod("a", container(gpu=2, gpumem=2048, gpucores=10)))
    for amounts in (
        {"gpumem": 905},
        {"gpu": 2, "gpumem": 500},
        {"gpu": 2, "gpumem": 1, "gpucores": 16},
        {"gpumem_percentage": 6},
    ):
        with pytest.raises(DoesNotFit, match="ResourceQuotaNotFit"):
            admit(placer, pod("b", container(**amounts)))
    placer.ledger.quotas.remove(read_quota(quota("loose")))
    with pytest.raises(DoesNotFit, match="ResourceQuotaNotFit"):
        admit(placer, pod("b", container("x", gpumem=500), container("y", gpumem=500)))
    admit(placer, pod("b", container(gpumem=904, gpucores=90)))


def test_a_percentage_takes_the_smaller_cards_when_the_quota_allows_no_others():
    mixed = cards(4, memory_mib=[10000, 10000, 16000, 16000])
    placer = placer_of(*mixed, quotas=[quota("q", gpumem=10000)])
    assert admit(placer, pod("a", container(gpu=2, gpumem_percentage=50))) == ["GPU-0", "GPU-1"]


def in_class(operator, *values):
    return {"selector": [{"scopeName": "PriorityClass", "operator": operator, "values": list(values)}]}


CROSS = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"namespaces": ["other"]}]}}


@pytest.mark.parametrize(
    ("scope", "inside", "outside"),
    [
        ({"scopes": ["Terminating"]}, {"activeDeadlineSeconds": 60}, {}),
        ({"scopes": ["NotTerminating"]}, {}, {"activeDeadlineSeconds": 60}),
        ({"scopes": ["BestEffort"]}, {}, {"resources": {"requests": {"cpu": "1"}}}),
        ({"scopes": ["NotBestEffort"]}, {"resources": {"limits": {"memory": "1Gi"}}}, {}),
        ({"scopes": ["CrossNamespacePodAffinity"]}, {"affinity": CROSS}, {}),
        (in_class("In", "batch"), {"priorityClassName": "batch"}, {"priorityClassName": "web"}),
        (in_class("NotIn", "web"), {}, {"priorityClassName": "web"}),
        (in_class("Exists"), {"priorityClassName": "web"}, {}),
        (in_class("DoesNotExist"), {}, {"priorityClassName": "web"}),
    ],
)
def test_a_scoped_quota_counts_and_limits_only_its_own_pods(scope, inside, outside):
    placer = placer_of(T4, quotas=[quota("q", gpumem=1000, **scope)])
    admit(placer, pod("outside", container(gpumem=5000), **outside))
    admit(placer, pod("inside", container(gpumem=1000), **inside))
    with pytest.raises(DoesNotFit, match="ResourceQuotaNotFit"):
        admit(placer, pod("too-many", container(gpumem=1), **inside))
