import asyncio
import math
from types import SimpleNamespace

from hami.kube.client import ApiError
from hami.model.grants import GRANT_ANNOTATION, Slice, decode_grant
from hami.placement.ledger import Ledger
from hami.scheduler.binder import Binder
from hami.scheduler.cluster import Cluster
from hami.scheduler.extender import filter_nodes, prioritize
from tests.support.api import FakeApi
from tests.support.objects import A100, T4, container, node, pod


def with_scheduler(test):
    """Two nodes, and three pending pods of which the T4 on n1 holds two."""

    async def run():
        api = FakeApi(node("n1", T4), node("n2", A100), *(pod(name, container(gpumem=7000)) for name in "abc"))
        cluster = Cluster(api, Ledger(), "hami-scheduler")
        watches = [asyncio.create_task(mirror.run()) for mirror in (cluster.pods, cluster.nodes)]
        await cluster.loaded()
        binder = Binder(api, cluster)

        def bind(name):
            return binder.bind({"PodName": name, "PodNamespace": "team", "PodUID": f"uid-{name}", "Node": "n1"})

        def used():
            return cluster.ledger.used(T4.uuid).memory_mib

        await test(SimpleNamespace(api=api, cluster=cluster, binder=binder, bind=bind, used=used))
        assert not any(watch.done() for watch in watches)

    return lambda: asyncio.run(run())


@with_scheduler
async def test_overlapping_binds_never_take_the_same_room(site):
    answers = await asyncio.gather(*map(site.bind, "abc"))
    assert answers[:2] == [{}, {}]
    assert "CardInsufficientMemory" in answers[2]["Error"]
    grants = [decode_grant(binding["metadata"]["annotations"][GRANT_ANNOTATION]) for binding in site.api.bindings]
    assert grants == [{"main": (Slice(T4.uuid, 7000, 0),)}] * 2
    assert site.api.patches == []


@with_scheduler
async def test_a_refused_bind_frees_the_room_at_once(site):
    site.api.bind_error, site.api.bind_lands = ApiError(409, "conflict"), False
    assert await site.bind("a") == {"Error": "conflict"}
    assert site.used() == 0


@with_scheduler
async def test_an_unanswered_bind_holds_the_room_until_it_is_known_to_have_failed(site):
    site.api.bind_error, site.api.bind_lands = ApiError(0, "timeout"), False
    await site.bind("a")
    assert "earlier bind" in (await site.bind("a"))["Error"]
    await site.binder.settle(now=0)
    assert site.used() == 7000
    await site.binder.settle(now=math.inf)
    assert site.used() == 0


@with_scheduler
async def test_an_unanswered_bind_that_landed_is_counted_once(site):
    site.api.bind_error = ApiError(0, "timeout")
    await site.bind("a")
    await site.binder.settle(now=math.inf)
    assert site.used() == 7000
    await site.api.announce("MODIFIED", site.api.objects["a"])
    await site.binder.settle(now=math.inf)
    assert site.used() == 7000


@with_scheduler
async def test_a_pod_that_the_watch_never_saw_does_not_leak(site):
    site.api.objects["brief"] = pod("brief", container(gpumem=1000))
    assert await site.bind("brief") == {}
    del site.api.objects["brief"]
    await site.binder.settle(now=math.inf)
    assert site.used() == 0


@with_scheduler
async def test_a_pod_recreated_under_its_name_is_not_bound_for_the_old_one(site):
    site.api.objects["new"] = pod("new", container(gpumem=1000))
    site.api.objects["new"]["metadata"]["uid"] = "another"
    assert await site.bind("new") == {"Error": "the pod no longer exists"}


@with_scheduler
async def test_changes_missed_during_a_watch_gap_are_caught_up(site):
    await site.bind("a")
    await site.api.announce("MODIFIED", site.api.objects.pop("a"))
    grant = {"main": (Slice(T4.uuid, 500, 0),)}
    site.api.objects["d"] = pod("d", container(gpumem=500), grant=grant, nodeName="n1")
    await site.api.expire_watch()
    assert site.used() == 500


@with_scheduler
async def test_a_waiting_pod_is_woken_only_when_it_fits(site):
    await asyncio.gather(*map(site.bind, "ab"))
    cluster = site.cluster
    answer = filter_nodes({"Pod": site.api.objects["c"], "NodeNames": ["n1"]}, cluster.ledger, cluster.waiting)
    assert answer == {"NodeNames": [], "FailedNodes": {"n1": "1/1 CardInsufficientMemory"}}
    await cluster.waiting.wake({"n1"})
    assert site.api.patches == []
    await site.api.announce("DELETED", site.api.objects["a"])
    await cluster.waiting.wake({"n1"})
    assert [path for path, _ in site.api.patches] == ["/api/v1/namespaces/team/pods/c/status"]


@with_scheduler
async def test_every_fitting_node_is_returned_and_the_policy_scores_them(site):
    await site.bind("a")
    arguments = {"Pod": site.api.objects["b"], "NodeNames": ["n1", "n2"]}
    assert filter_nodes(arguments, site.cluster.ledger, site.cluster.waiting)["NodeNames"] == ["n1", "n2"]
    assert [entry["Score"] for entry in prioritize(arguments, site.cluster.ledger)] == [10, 0]
    arguments["Pod"]["metadata"]["annotations"]["hami.io/node-scheduler-policy"] = "spread"
    assert [entry["Score"] for entry in prioritize(arguments, site.cluster.ledger)] == [0, 10]
