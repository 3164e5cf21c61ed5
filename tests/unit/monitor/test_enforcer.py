import asyncio
import time

import pytest

from hami.kube import events
from hami.kube.client import ApiError
from hami.model.grants import GRANT_ANNOTATION, Slice, grant_annotations
from hami.model.overuse import OVERUSE_ANNOTATION, Offender, OveruseReport, decode_report, encode_report
from hami.scheduler.enforcer import Enforcer
from tests.support.objects import T4, container, node, pod
from tests.support.scheduler import Site

GRANT = {"main": (Slice(T4.uuid, 2000, 0),)}


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(events, "_PER_SECOND", float("inf"))
    namespace = {"kind": "Namespace", "metadata": {"name": "team", "uid": "uid-team", "labels": {}}}
    greedy = pod("greedy", container(gpu=1, gpumem=2000), grant=GRANT, nodeName="n1")
    site = Site(node("n1", T4), node("n2"), namespace, greedy)
    yield site
    site.close()


def report(site, *, by="n1", age=0, names=("greedy",), uid="uid-greedy", is_leading=True, ignored=()):
    offenders = tuple(Offender(uid, "team", name, "it holds 9000 MiB") for name in names)
    text = encode_report(OveruseReport(time.time() - age, offenders))

    async def enforce():
        task = asyncio.create_task(Enforcer(site.cluster, lambda: is_leading, ignored).run())
        site.api.store(node(by, T4, annotations={OVERUSE_ANNOTATION: text}))
        await site.api.deliver()
        await site.api.settled()
        assert not task.done()
        task.cancel()

    site.run(enforce())
    return site.api.evicted


def test_a_reported_pod_is_evicted_once_and_told_why(site):
    assert report(site, names=("deleted", "greedy")) == ["greedy"]
    assert report(site) == ["greedy"]
    ((name, reason, message),) = site.events()
    assert (name, reason) == ("greedy", "GpuOveruseEvicted")
    assert message.endswith("it holds 9000 MiB")


@pytest.mark.parametrize(
    "doubt",
    [{"by": "n2"}, {"uid": "uid-earlier"}, {"age": 31}, {"age": -3600}, {"is_leading": False}, {"ignored": ["team"]}],
    ids=str,
)
def test_a_report_that_does_not_hold_evicts_nobody(site, doubt):
    assert not report(site, **doubt)


@pytest.mark.parametrize("labels", [{"hami.io/webhook": "ignore"}, {"hami.io/trusted": "true"}], ids=str)
def test_exempt_namespaces_are_spared(site, labels):
    site.api.objects["team"]["metadata"]["labels"] = labels
    assert not report(site)


@pytest.mark.parametrize("is_trusted", [True, False], ids=["trusted", "inherited"])
def test_exempt_pods_are_spared_whatever_the_agent_says(site, is_trusted):
    annotations = grant_annotations(GRANT, "n1", ["main"], trusted=is_trusted)
    if not is_trusted:
        del annotations[GRANT_ANNOTATION]
    site.api.objects["greedy"]["metadata"]["annotations"] = annotations
    assert not report(site)


def test_a_pod_cannot_exempt_itself_by_a_label(site):
    site.api.objects["greedy"]["metadata"]["labels"] = {"hami.io/webhook": "ignore", "hami.io/trusted": "true"}
    assert report(site) == ["greedy"]


def test_an_eviction_that_a_budget_refuses_is_tried_at_the_next_report(site):
    site.api.write_lands, site.api.write_error = False, ApiError(429, "it would violate the pod's disruption budget")
    assert not report(site)
    assert not report(site)
    site.api.write_lands, site.api.write_error = True, None
    assert report(site) == ["greedy"]
    assert [reason for _, reason, _ in site.events()] == ["GpuOveruseEvictionFailed", "GpuOveruseEvicted"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "null",
        "[" * 5000,
        '{"version":2,"at":1,"offenders":[]}',
        '{"version":1,"at":"soon","offenders":[]}',
        '{"version":1,"at":1,"offenders":[{"uid":"u"}]}',
        '{"version":1,"at":1,"offenders":[{"uid":"u","namespace":5,"name":"p","evidence":""}]}',
        '{"version":1,"at":1,"offenders":[{"uid":"u","namespace":"n","name":"p/log","evidence":""}]}',
    ],
    ids=lambda text: text[:80],
)
def test_a_malformed_report_is_none(text):
    assert decode_report(text) is None
