import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hami.kube.client import ApiError
from hami.model.grants import Slice
from tests.support.objects import T4, budget, cards, container, node, pod, quota
from tests.support.scheduler import Site


def tenant(name, memory, priority, node_name="n1", uuid=T4.uuid, **labels):
    grant = {"main": (Slice(uuid, memory, 0),)}
    return pod(name, container(gpumem=memory), grant=grant, nodeName=node_name, priority=priority, labels=labels)


def urgent(**amounts):
    return pod("urgent", container(**amounts), priority=100)


def victims(site, item):
    assert site.schedule(item) is None
    return sorted(site.api.evicted)


def test_the_room_is_kept_until_the_victims_have_gone_and_the_pod_is_bound(site_of):
    site = site_of(node("n1", T4), tenant("low", 9000, 1), tenant("equal", 5000, 100))
    assert victims(site, urgent(gpumem=10000)) == ["low"]
    site.expire_reservations()
    assert (site.filter("urgent")["NodeNames"], site.woken()) == ([], [])
    site.api.delete("low")
    site.deliver()
    assert site.schedule(pod("latecomer", container(gpumem=1000), priority=1)) is None
    assert site.woken() == ["urgent"]
    assert site.schedule(site.api.objects["urgent"]) == "n1"
    assert site.api.evicted == ["low"]
    assert ("low", "Preempted") in [event[:2] for event in site.events()]


def test_lower_priorities_go_before_fewer_pods_and_across_nodes(site_of):
    small = [tenant(f"small-{number}", 5000, 1, "n2") for number in range(3)]
    site = site_of(node("n1", T4), node("n2", T4), tenant("large", 15000, 2), *small)
    assert [name.partition("-")[0] for name in victims(site, urgent(gpumem=9000))] == ["small", "small"]


def test_a_pod_that_needs_several_cards_empties_the_cheapest(site_of):
    crowds = {0: 5, 1: 2, 2: 5, 3: 3}
    tenants = [
        tenant(f"{index}-{n}", 100, 1, uuid=f"GPU-{index}") for index, crowd in crowds.items() for n in range(crowd)
    ]
    assert victims(site_of(node("n1", *cards(4)), *tenants), urgent(gpu=2)) == ["1-0", "1-1", "3-0", "3-1", "3-2"]


@pytest.mark.parametrize(("allowed", "expected"), [(0, ["other"]), (1, ["other"]), (2, ["web-0", "web-1"])])
def test_disruption_budgets_are_honoured(site_of, allowed, expected):
    web = [tenant(f"web-{number}", 3000, 1, app="web") for number in range(2)]
    site = site_of(node("n1", T4), *web, tenant("other", 9000, 2), budget("web", allowed, app="web"))
    assert victims(site, urgent(gpumem=6000)) == expected


def test_a_budget_that_opens_wakes_the_pod(site_of):
    site = site_of(node("n1", T4), tenant("web", 15000, 1, app="web"), budget("guard", 0, app="web"))
    assert (victims(site, urgent(gpumem=6000)), site.woken()) == ([], [])
    site.api.store(budget("guard", 1, app="web"))
    site.deliver()
    assert site.woken() == ["urgent"]


@pytest.mark.parametrize(
    ("item", "others"),
    [
        (pod("polite", container(gpumem=9000), priority=100, preemptionPolicy="Never"), []),
        (pod("equal", container(gpumem=9000), priority=1), []),
        (urgent(gpumem=99000), []),
        (urgent(gpumem=9000), [quota("q", gpumem=16000)]),
    ],
    ids=["never", "equal priority", "would not fit anyway", "over quota"],
)
def test_nobody_is_evicted_in_vain(site_of, item, others):
    assert victims(site_of(node("n1", T4), tenant("low", 15000, 1), *others), item) == []


def test_after_a_restart_the_pod_waits_for_those_already_leaving(site_of):
    site = site_of(node("n1", T4), node("n2", T4), tenant("a", 15000, 1), tenant("b", 15000, 1, "n2"))
    assert victims(site, urgent(gpumem=9000)) == ["a"]
    site.restart()
    assert victims(site, site.api.objects["urgent"]) == ["a"]


def test_a_refused_eviction_gives_the_room_up(site_of):
    site = site_of(node("n1", T4), tenant("low", 9000, 1))
    site.api.write_error = ApiError(429, "would violate the pod's disruption budget")
    assert victims(site, urgent(gpumem=9000)) == []
    assert site.ledger.used("n1", T4.uuid).memory_mib == 9000


def test_kube_scheduler_evicts_for_cpu_only_where_the_cards_can_follow(site_of):
    tenants = [tenant("low", 15000, 1, "n2"), tenant("high", 15000, 200, "n3")]
    site = site_of(*(node(name, T4) for name in ("n1", "n2", "n3")), *tenants)
    proposed = {name: {"Pods": [{"UID": "cpu-hog"}]} for name in ("n1", "n2", "n3")}
    answer = site.preemptor.review({"Pod": urgent(gpumem=9000), "NodeNameToMetaVictims": proposed})
    assert answer == {"NodeNameToMetaVictims": {name: proposed[name] for name in ("n1", "n2")}}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 1), st.integers(1, 3000), st.integers(1, 3)), max_size=10), st.integers(1, 15360)
)
def test_the_victims_are_the_cheapest_of_all_sets(tenants, wanted):
    def frees_enough(subset):
        rest = [entry for index, entry in enumerate(tenants) if index not in subset]
        return any(
            sum(memory for card, memory, _ in rest if card == one) + wanted <= 15360
            and sum(card == one for card, _, _ in rest) < 10
            for one in (0, 1)
        )

    def cost(subset):
        priorities = [tenants[index][2] for index in subset]
        return max(priorities, default=0), len(subset), sum(priorities), sum(tenants[index][1] for index in subset)

    running = [
        tenant(str(index), memory, priority, uuid=f"GPU-{card}")
        for index, (card, memory, priority) in enumerate(tenants)
    ]
    site = Site(node("n1", *cards(2)), *running)
    site.schedule(urgent(gpumem=wanted))
    for _ in range(3):
        site.deliver()
    site.close()
    subsets = itertools.chain.from_iterable(itertools.combinations(range(len(tenants)), size) for size in range(11))
    assert cost([int(name) for name in site.api.evicted]) == min(map(cost, filter(frees_enough, subsets)))
