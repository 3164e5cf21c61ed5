from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hami.model.cards import read_node
from hami.model.pods import read_pod
from hami.placement.fit import DoesNotFit
from hami.placement.ledger import Ledger
from hami.placement.usage import IDLE, Usage
from tests.support.objects import A100, T4, container, node, pod

SIDECAR = {"restartPolicy": "Always"}


def ledger_of(*cards):
    ledger = Ledger()
    ledger.set_node(read_node(node("n1", *cards)))
    return ledger


def admit(ledger, item, node_name="n1"):
    read = read_pod(item)
    grant = ledger.place(read, node_name)
    ledger.hold(read, grant)
    return [part.uuid for slices in grant.values() for part in slices]


def test_a_third_pod_fits_only_after_one_of_two_has_left():
    ledger = ledger_of(T4)
    for name in "ab":
        admit(ledger, pod(name, container(gpumem=7000)))
    with pytest.raises(DoesNotFit, match="1/1 CardInsufficientMemory"):
        admit(ledger, pod("c", container(gpumem=7000)))
    ledger.release("uid-a")
    assert admit(ledger, pod("c", container(gpumem=7000))) == [T4.uuid]


@pytest.mark.parametrize(
    ("card", "first", "second", "reason"),
    [
        (T4, {"gpumem": 1, "gpucores": 60}, {"gpumem": 1, "gpucores": 60}, "CardInsufficientCore"),
        (T4, {"gpumem": 1}, {"gpumem": 1, "gpucores": 100}, "ExclusiveDeviceAllocateConflict"),
        (T4, {"gpumem": 1, "gpucores": 100}, {"gpumem": 1}, "CardComputeUnitsExhausted"),
        (T4, {"gpumem": 1}, {"gpu": 1}, "CardInsufficientMemory"),
        (T4, {"gpumem": 1}, {"gpu": 2, "gpumem": 1}, "NodeInsufficientDevice"),
        (replace(T4, slots=1), {"gpumem": 1}, {"gpumem": 1}, "CardTimeSlicingExhausted"),
    ],
)
def test_refusals_use_hamis_reasons(card, first, second, reason):
    ledger = ledger_of(card)
    admit(ledger, pod("a", container(**first)))
    with pytest.raises(DoesNotFit, match=reason):
        admit(ledger, pod("b", container(**second)))


def test_an_unhealthy_card_is_never_chosen():
    assert admit(ledger_of(replace(T4, healthy=False), A100), pod("a", container(gpumem=1))) == [A100.uuid]


@pytest.mark.parametrize(
    ("key", "value"),
    [("use-gputype", " a100 ,H100"), ("nouse-gputype", "t4"), ("use-gpuuuid", A100.uuid), ("nouse-gpuuuid", T4.uuid)],
)
def test_annotations_choose_among_cards(key, value):
    item = pod("a", container(gpumem=1), annotations={f"nvidia.com/{key}": value})
    assert admit(ledger_of(T4, A100), item) == [A100.uuid]


@pytest.mark.parametrize(("policy", "expected"), [("", A100), ("spread", A100), ("binpack", T4)])
def test_card_policy(policy, expected):
    ledger = ledger_of(T4, A100)
    assert admit(ledger, pod("a", container(gpumem=1000))) == [T4.uuid]
    item = pod("b", container(gpumem=1000), annotations={"hami.io/gpu-scheduler-policy": policy})
    assert admit(ledger, item) == [expected.uuid]


def test_init_containers_take_turns_and_sidecars_stay():
    ledger = ledger_of(T4)
    init = [container("side", gpumem=2000, extra=SIDECAR), container("i1", gpumem=10000), container("i2", gpumem=9000)]
    admit(ledger, pod("a", container("x", gpumem=3000), container("y", gpumem=3000), init=init))
    assert ledger.used(T4.uuid) == Usage(slots=3, memory_mib=12000, cores=0)


def test_only_whole_card_pods_go_to_another_plugins_node():
    ledger = Ledger()
    ledger.set_node(read_node(node("stock", allocatable=8)))
    ledger.set_node(read_node(node("plain")))
    assert admit(ledger, pod("whole", container(gpu=2)), "stock") == []
    for item, node_name in ((pod("slice", container(gpumem=1)), "stock"), (pod("whole", container(gpu=1)), "plain")):
        with pytest.raises(DoesNotFit, match="node unregistered"):
            admit(ledger, item, node_name)


amounts = st.fixed_dictionaries(
    {"gpu": st.integers(1, 2)},
    optional={
        "gpumem": st.integers(0, 20000),
        "gpumem_percentage": st.integers(0, 100),
        "gpucores": st.integers(0, 100),
    },
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.one_of(st.lists(amounts, min_size=1, max_size=3), st.integers(0, 20)), max_size=20))
def test_no_order_of_arrivals_and_departures_overcommits_a_card(steps):
    ledger, grants = ledger_of(T4, A100), {}
    for number, step in enumerate(steps):
        if isinstance(step, int):
            ledger.release(f"uid-{step}")
            grants.pop(f"uid-{step}", None)
            continue
        read = read_pod(pod(str(number), *(container(f"c{index}", **one) for index, one in enumerate(step))))
        try:
            grants[read.uid] = ledger.place(read, "n1")
        except DoesNotFit:
            continue
        ledger.hold(read, grants[read.uid])
        for card in (T4, A100):
            parts = [
                part for grant in grants.values() for row in grant.values() for part in row if part.uuid == card.uuid
            ]
            assert len(parts) <= card.slots
            assert sum(part.memory_mib for part in parts) <= card.memory_mib
            assert sum(part.cores for part in parts) <= card.cores
    for uid in grants:
        ledger.release(uid)
    assert ledger.used(T4.uuid) == ledger.used(A100.uuid) == IDLE
