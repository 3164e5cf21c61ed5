"""The soak's audit passes what is right, and fails each fault that it is there to find."""

import json
from random import Random

import pytest
from prometheus_client.samples import Sample

from tests.soak import faults, shapes
from tests.soak.audit import GRANT, Audit, Card
from tests.soak.probes import leaks
from tests.support.objects import container

CARDS = {"GPU-a": Card("n1", "nvidia0", 10000), "GPU-b": Card("n2", "nvidia0", 10000)}


def bound(uid, memory, cores=0, card="GPU-a", phase="Running", init=None, granted=None):
    sizes = {"main": memory} | ({"first": memory} if init is not None else {})
    grant = {name: [{"uuid": card, "memoryMiB": granted or size, "cores": cores}] for name, size in sizes.items()}
    return {
        "metadata": {"uid": uid, "annotations": {GRANT: json.dumps({"containers": grant})}},
        "spec": {
            "nodeName": "n1",
            "containers": [container(gpumem=memory, gpucores=cores)],
            "initContainers": [] if init is None else [container("first", gpumem=memory, gpucores=cores, extra=init)],
        },
        "status": {"phase": phase},
    }


def audited(*pods):
    audit = Audit(CARDS)
    for pod in pods:
        audit.see(pod)
        audit.check_cards()
    return audit


def life(uid, memory, start=0, end=1, **changes):
    who = {"pod": uid, "container": "main"}
    view = {"memory": {"GPU-a": memory}, "cores": {"GPU-a": 0}, "devices": ["nvidia0"], "directory": f"{uid}_main"}
    return [who | view | {"at": start} | changes, who | {"at": end, "ended": True}]


@pytest.mark.parametrize(
    ("pods", "finding"),
    [
        ([bound("a", 6000), bound("b", 4000)], None),
        ([bound("a", 6000), bound("a", 6000, phase="Succeeded"), bound("b", 6000)], None),
        ([bound("a", 6000, init={})], None),
        ([bound("a", 6000), bound("b", 4001)], "overcommitted"),
        ([bound("a", 10, 60), bound("b", 10, 41)], "overcommitted"),
        ([bound(str(number), 10) for number in range(11)], "overcommitted"),
        ([bound("a", 6000, init={"restartPolicy": "Always"})], "overcommitted"),
        ([bound("a", 6000, granted=5000)], "asked for"),
        ([bound("a", 6000, card="GPU-b")], "asked for"),
        ([bound("a", 6000), bound("a", 5000)], "changed"),
    ],
)
def test_grants(pods, finding):
    assert [finding in text for text in audited(*pods).findings] == ([True] if finding else [])


@pytest.mark.parametrize(
    ("reports", "finding"),
    [
        (life("a", 6000) + life("b", 5000, 2, 3), None),
        (life("a", 6000, 0, 3) + life("b", 5000, 2, 4), "had limits of"),
        (life("a", 5000), "saw"),
        (life("a", 6000, directory="b_main"), "saw"),
        (life("a", 6000, devices=["nvidia0", "nvidia1"]), "saw"),
        (life("a", 6000, cores={"GPU-a": 50}), "saw"),
        (life("a", 6000) + life("stranger", 1), "never seen bound"),
        (life("b", 5000), "reported nothing"),
    ],
)
def test_what_containers_saw(reports, finding):
    audit = audited(bound("a", 6000, phase="Succeeded"), bound("b", 5000))
    audit.check_reports(reports, completed={"a"}, forced=set())
    assert [finding in text for text in audit.findings] == ([True] if finding else [])


@pytest.mark.parametrize(("forced", "devices", "faults"), [({"a"}, [], 0), (set(), [], 1), ({"a"}, ["nvidia0"], 1)])
def test_only_a_force_deleted_pod_may_lose_its_grant_and_then_sees_nothing(forced, devices, faults):
    start, end = life("a", 6000, cores={}, devices=devices, directory=None)
    audit = audited(bound("a", 6000))
    audit.check_reports([start | {"memory": {}}, end], completed=set(), forced=forced)
    assert len(audit.findings) == faults


def test_steady_growth_is_found_and_warming_up_is_not():
    audit = audited()
    audit.check_flat("warm", "MiB", [50, 60, 70, 80] + [80] * 12)
    audit.check_flat("leaky", "MiB", list(range(80, 96)))
    assert audit.findings == ["leaky grew from 85.5 to 93.5 MiB"]


def test_leaks():
    idle, held = (Sample("hami_gpu_shared_count", {"device_uuid": "GPU-a"}, count) for count in (0, 1))
    assert leaks({"spec"}, {"spec"}, [idle], {"GPU-a"}) == []
    assert leaks({"spec"}, {"spec", "more"}, [idle], {"GPU-a"}) == ["more is left behind"]
    assert leaks(set(), set(), [], {"GPU-a"}) == ["the ledger lacks GPU-a"]
    for sample in (held, Sample("hami_vgpu_memory_used_bytes", {"pod": "web"}, 0)):
        (leak,) = leaks(set(), set(), [idle, sample], {"GPU-a"})
        assert sample.name in leak


def test_a_seed_fixes_the_pods_and_kills_every_part():
    def plan(random):
        return [shapes.draw(random) for _ in range(20)], [kill[:3] for kill in faults.schedule(random, 20)]

    assert plan(Random(1)) == plan(Random(1)) != plan(Random(2))
    assert len({victim for _, _, victim in plan(Random(1))[1]}) == 5
