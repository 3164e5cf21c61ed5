import asyncio

import pytest

from hami.kube.client import ApiError
from hami.model.grants import HAMI_DEVICES_ANNOTATION, Slice
from hami.model.pods import read_pod
from tests.support.objects import A100, PREFERRING, T4, cards, container, node, pod, quota


@pytest.fixture
def site(site_of):
    """The T4 on n1 holds two of the three pending pods."""
    return site_of(node("n1", T4), node("n2", A100), *(pod(name, container(gpumem=7000)) for name in "abc"))


def used(site):
    return site.ledger.used("n1", T4.uuid).memory_mib


def test_a_burst_is_spread_before_any_bind_arrives_and_costs_one_write_a_pod(site):
    chosen = [site.filter(name)["NodeNames"] for name in "abc"]
    assert chosen == [["n1"], ["n1"], ["n2"]]
    assert [site.bind(name, nodes[0]) for name, nodes in zip("abc", chosen, strict=True)] == [{}] * 3
    assert read_pod(site.api.objects["a"]).grant == {"main": (Slice(T4.uuid, 7000, 0),)}
    assert (len(site.api.bindings), site.api.patches) == (3, [])
    assert [event[1:] for event in site.events() if event[0] == "b"] == [
        ("FilteringSucceed", "find fit node(n1), 0 nodes not fit, 2 nodes fit(n1:5.56)"),
        ("BindingSucceed", "Successfully binding node [n1] to team/b"),
    ]


def test_overlapping_binds_never_take_the_same_room(site):
    async def together():
        return await asyncio.gather(*(site.binding(name, "n1") for name in "abc"))

    *fitting, last = site.run(together())
    assert fitting == [{}, {}]
    assert "CardInsufficientMemory" in last["Error"]
    assert site.events()[0][:2] == ("c", "BindingFailed")


def test_a_choice_that_is_never_bound_expires_and_is_counted_once_meanwhile(site):
    site.filter("a")
    site.filter("a")
    assert used(site) == 7000
    site.expire_reservations()
    assert used(site) == 0


def test_a_refused_bind_frees_the_room_at_once(site):
    site.api.write_error, site.api.write_lands = ApiError(409, "conflict"), False
    assert site.bind("a", "n1") == {"Error": "conflict"}
    assert used(site) == 0


@pytest.mark.parametrize(("lands", "finally_used"), [(False, 0), (True, 7000)])
def test_an_unanswered_bind_holds_the_room_until_its_outcome_is_known(site, lands, finally_used):
    site.api.write_error, site.api.write_lands = ApiError(0, "timeout"), lands
    site.bind("a", "n1")
    assert "earlier bind" in site.bind("a", "n2")["Error"]
    assert "earlier bind" in site.filter("a")["Error"]
    assert used(site) == 7000
    site.expire_reservations()
    assert used(site) == finally_used
    site.deliver()
    assert used(site) == finally_used


def test_a_pod_recreated_under_its_name_is_not_bound_for_the_old_one(site):
    again = pod("new", container(gpumem=1000))
    again["metadata"]["uid"] = "another"
    site.api.store(again)
    assert site.bind("new", "n1") == {"Error": "the pod no longer exists"}


def test_catching_up_does_not_wait_for_the_watch(site):
    site.api.store(pod("d", container(gpumem=500), grant={"main": (Slice(T4.uuid, 500, 0),)}, nodeName="n1"))
    assert used(site) == 0
    site.run(site.cluster.catch_up())
    assert used(site) == 500


def test_freed_room_wakes_only_as_many_pods_as_fit_highest_priority_first(site_of):
    site = site_of(node("n1", T4))
    for name, priority in (("a", 5), ("b", 5), ("low", 1), ("high", 2)):
        site.schedule(pod(name, container(gpumem=7000), priority=priority))
    assert site.woken() == []
    site.api.delete("a")
    site.deliver()
    assert site.woken() == ["high"]
    # The woken pod has not taken its room.
    assert site.woken() == ["low"]


@pytest.mark.parametrize("gone", ["q", "elsewhere"])
def test_room_in_a_quota_wakes_a_pod_though_its_node_has_not_changed(site_of, gone):
    site = site_of(node("n1", T4), node("n2", A100), quota("q", gpumem=8000))
    site.schedule(pod("elsewhere", container(gpumem=7000)), ["n2"])
    assert site.schedule(pod("a", container(gpumem=7000)), ["n1"]) is None
    assert site.woken() == []
    site.api.delete(gone)
    site.deliver()
    assert site.woken() == ["a"]


def test_a_raised_quota_wakes_a_pod_whose_event_named_it(site_of):
    site = site_of(node("n1", T4), quota("q", gpumem=1000))
    assert site.schedule(pod("a", container(gpumem_percentage=50))) is None
    assert site.events()[0][2].endswith("ResourceQuota q leaves nvidia.com/gpumem: 1000.")
    site.api.store(quota("q", gpumem=8000))
    site.deliver()
    assert site.woken() == ["a"]


def test_a_quota_key_that_limits_nothing_gets_an_event(site_of):
    ((name, reason, message),) = site_of(quota("q", gpumemory=1000)).events()
    assert (name, reason, message.split()[0]) == ("q", "UnknownGpuQuota", "limits.nvidia.com/gpumemory")


def test_a_pending_pods_event_says_once_what_is_missing_and_offers_a_request_that_fits(site_of):
    site = site_of(node("n1", *cards(2)), node("n2", A100), node("plain"))
    site.schedule(pod("tenant", container(gpumem=11000, gpucores=80)), ["n1"])
    for _ in range(2):
        site.schedule(pod("big", container(gpu=2, gpumem=9000, gpucores=30)))
    assert [message for name, _, message in site.events() if name == "big"] == [
        "no available node, 3 nodes do not meet: 1 nodes AllocatedCardsInsufficientRequest(n1), "
        "1 nodes CardInsufficientMemory(n1), 1 nodes NodeInsufficientDevice(n2), 1 nodes node unregistered(plain). "
        "Container main needs 2 x 9000 MiB and 30 cores; the largest request that fits now is "
        "nvidia.com/gpu: 2, nvidia.com/gpumem: 4360, nvidia.com/gpucores: 20, on n1."
    ]
    assert site.schedule(pod("offered", container(gpu=2, gpumem=4360, gpucores=20))) == "n1"


@pytest.mark.parametrize(("policy", "expected"), [("", "n1"), ("binpack", "n1"), ("spread", "n2")])
def test_node_policies_choose_for_plain_pods_and_score_for_pods_with_wishes(site, policy, expected):
    site.bind("a", "n1")
    annotations = {"hami.io/node-scheduler-policy": policy}
    site.api.store(wishful := pod("wishful", container(gpumem=1), annotations=annotations, affinity=PREFERRING))
    assert site.filter("wishful")["NodeNames"] == ["n1", "n2"]
    assert site.extender.prioritize({"Pod": wishful}) == [{"Host": expected, "Score": 10}]
    assert site.schedule(pod("plain", container(gpumem=1), annotations=annotations)) == expected


def test_the_next_filter_waits_for_the_bind_of_a_pod_that_was_offered_several_nodes(site):
    site.api.store(pod("wishful", container(gpumem=9000), affinity=PREFERRING))
    site.filter("wishful")

    async def race():
        following = site.extender.filter({"Pod": site.api.objects["a"], "NodeNames": ["n1", "n2"]})
        return await asyncio.gather(following, site.binding("wishful", "n1"))

    assert site.run(race()) == [{"NodeNames": ["n2"]}, {}]


def test_a_prefer_no_schedule_taint_is_left_to_kube_scheduler_to_weigh(site):
    site.api.store(node("n1", T4, taints=[{"key": "k", "effect": "PreferNoSchedule"}]))
    site.deliver()
    assert site.filter("a")["NodeNames"] == ["n1", "n2"]


def test_a_pod_without_gpus_passes_through(site):
    assert site.schedule(pod("plain", container()), ["n2", "n1"]) == "n2"
    assert site.api.bindings[0]["metadata"]["annotations"] == {}


def test_pack_keeps_a_nodes_cpu_for_its_cards(site_of):
    def hungry(name, cpu, **amounts):
        asking = container(**amounts)
        asking["resources"]["requests"] = {"cpu": cpu}
        return pod(name, asking, annotations={"hami.io/node-scheduler-policy": "pack"})

    site = site_of(node("n1", *cards(4)), node("n2", T4))
    assert site.schedule(hungry("usual", "4", gpu=1), ["n1"]) == "n1"
    assert site.schedule(hungry("cpu-heavy", "12", gpu=1)) == "n2"


def test_a_grant_is_trusted_only_in_a_marked_namespace(site):
    site.bind("a", "n1")
    site.api.store(
        {"kind": "Namespace", "metadata": {"name": "team", "uid": "t", "labels": {"hami.io/trusted": "true"}}}
    )
    site.deliver()
    site.bind("b", "n1")
    assert [read_pod(site.api.objects[name]).trusted for name in "ab"] == [False, True]


@pytest.mark.parametrize("cores", [30, 150], ids=["valid here", "clamped by HAMi"])
def test_a_pod_that_hami_placed_holds_its_slices_until_it_ends(site, cores):
    annotations = {HAMI_DEVICES_ANNOTATION: f"{T4.uuid},NVIDIA,9000,{min(cores, 100)}:;"}
    site.api.store(pod("old", container(gpu=1, gpumem=9000, gpucores=cores), annotations=annotations, nodeName="n1"))
    site.deliver()
    assert (used(site), site.filter("a", ["n1"])["NodeNames"]) == (9000, [])
    site.api.delete("old")
    site.deliver()
    assert site.filter("a", ["n1"])["NodeNames"] == ["n1"]
