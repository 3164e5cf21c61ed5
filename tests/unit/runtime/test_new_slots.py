import pytest

from hami.scheduler import new_slots
from tests.support.objects import T4, container, node, pod


def pending(name, priority, reason="Unschedulable", **status):
    conditions = [{"type": "PodScheduled", "status": "False", "reason": reason}]
    return pod(name, container(gpumem=1000), priority=priority) | {"status": {"conditions": conditions, **status}}


@pytest.fixture
def site(site_of, monkeypatch):
    """The node is back from a reboot, and its agent is not."""
    monkeypatch.setattr(new_slots, "_PAUSE_SECONDS", 0)
    others = pending("gated", 7, "SchedulingGated"), pending("preempting", 8, nominatedNodeName="n2")
    return site_of(node("n1", T4, allocatable=0), pending("low", 1), pending("high", 5), *others)


@pytest.mark.parametrize(("is_leading", "nominations"), [(True, ["hami-new-slots", None]), (False, [])])
def test_new_slots_are_announced_once_through_the_refused_pod_of_highest_priority(site, is_leading, nominations):
    site.api.store(node("n1", T4))
    site.api.store(node("n2", T4))
    site.deliver()
    site.run(new_slots.NewSlots(site.cluster, lambda: is_leading).announce_next())
    assert site.api.patches == [
        (
            "/api/v1/namespaces/team/pods/high/status",
            {"metadata": {"uid": "uid-high"}, "status": {"nominatedNodeName": to}},
        )
        for to in nominations
    ]
    assert not site.cluster.has_new_slots.is_set()


def test_another_change_to_a_node_announces_nothing(site):
    site.api.store(node("n1", T4, allocatable=0, annotations={"hami.io/device-cordon": T4.uuid}))
    site.deliver()
    assert not site.cluster.has_new_slots.is_set()
