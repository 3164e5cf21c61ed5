"""On a T4, which has 15360 MiB."""

import json

import pytest

from hami.agent.monitor import reporter
from hami.model.grants import GRANT_ANNOTATION, HAMI_DEVICES_ANNOTATION
from tests.support.objects import A100, T4

OVER, UNGRANTED = "hami_container_memory_over_limit_bytes", "hami_container_ungranted_memory_bytes"


def trusted(item):
    annotations = item["metadata"]["annotations"]
    annotations[GRANT_ANNOTATION] = json.dumps(json.loads(annotations[GRANT_ANNOTATION]) | {"trusted": True})


def from_hami(mib):
    return lambda item: item["metadata"].update(annotations={HAMI_DEVICES_ANNOTATION: f"{T4.uuid},NVIDIA,{mib},0:;"})


def from_nvidias_plugin(item):
    item["metadata"]["annotations"] = {}


def test_a_container_over_its_limit_gets_a_metric_at_once_and_one_event_soon(node):
    node.pod("greedy", main=1000), node.pod("close", main=1000)
    pid = node.process("greedy", 1200)
    node.process("close", 1064)
    node.after(1)
    assert (node.mib(OVER), node.warnings) == ({"greedy/main": 200, "close/main": 0}, [])

    for mib in (1200, 500, 1300):
        node.computing[T4.uuid][pid] = mib
        node.after(1, 5)
    ((name, reason, message),) = node.warnings
    assert (name, reason) == ("greedy", "GpuMemoryOverLimit")
    assert f"container main holds 1200 MiB on card {T4.uuid}, over its limit of 1000 MiB" in message
    node.after(600)
    assert len(node.warnings) == 2


def test_use_of_a_card_that_was_not_granted_is_found(node):
    node.pod("plain", main=0), node.pod("slice", main=5000, sidecar=0)
    node.process("plain", 10), node.process("slice", 20, A100), node.process("slice", 30, container="sidecar")
    node.after(2)
    assert node.mib(UNGRANTED) == {"plain/main": 10, "slice/main": 20, "slice/sidecar": 30}
    assert [reason for _, reason, _ in node.warnings] == ["GpuNotGranted"] * 3


def test_a_container_that_the_status_does_not_list_may_use_what_its_pod_leaves(node):
    node.pod("web", main=2000)
    node.process("web", 1500, container="restarted")
    node.after(5)
    assert not node.warnings

    node.process("web", 1500)
    node.after(2)
    assert node.mib(OVER) == {"web/main": 0, "web/(unlisted)": 1000}


@pytest.mark.parametrize(
    ("limit", "used", "neighbour", "is_named"),
    [
        (2000, 3024, 13360, True),
        (2000, 3023, 13360, False),
        (8000, 10000, 7360, True),
        (8000, 9999, 7360, False),
        (2000, 5360, 10000, False),
        (2000, 5361, 10000, True),
        (2000, 15000, 0, False),
        (0, 1024, 15360, True),
        (0, 1023, 15360, False),
    ],
)
def test_who_is_named_after_a_minute(node, limit, used, neighbour, is_named):
    node.pod("greedy", main=limit), node.pod("neighbour", main=neighbour)
    node.process("greedy", used)
    assert not node.after(59)
    assert node.after(1) == ({"greedy"} if is_named else set())


@pytest.mark.parametrize("interruption", ["gives the memory back", "card is lost"])
def test_the_minute_must_be_unbroken(node, interruption):
    node.pod("greedy", main=2000), node.pod("neighbour", main=13000)
    pid = node.process("greedy", 9000)
    assert node.after(60) == {"greedy"}

    if interruption == "card is lost":
        node.lost = {T4.uuid}
    else:
        node.computing[T4.uuid][pid] = 2500
    assert not node.after()
    node.lost, node.computing[T4.uuid][pid] = set(), 9000
    assert not node.after(59)
    assert node.after(1) == {"greedy"}


def test_a_long_offence_is_named_as_soon_as_a_neighbour_needs_the_memory(node):
    node.pod("greedy", main=2000)
    node.process("greedy", 9000)
    assert not node.after(600)
    node.pod("neighbour", main=10000)
    assert node.after() == {"greedy"}


def test_no_more_pods_are_named_than_must_go(node):
    for name, mib in {"small": 3000, "large": 4000}.items():
        node.pod(name, main=1000), node.process(name, mib)
    node.pod("neighbour", main=9360)
    assert node.after(60) == {"large"}


def test_memory_of_the_pods_other_container_is_no_neighbours(node):
    node.pod("pair", main=2000, other=6000), node.pod("neighbour", main=7360)
    node.process("pair", 7000)
    assert not node.after(60)
    assert node.mib(OVER)["pair/main"] == 5000


@pytest.mark.parametrize(
    ("edit", "is_scaled"),
    [(trusted, False), (from_hami(2000), False), (from_nvidias_plugin, False), (lambda _: None, True)],
    ids=["trusted", "from HAMi", "from NVIDIA's plugin", "scaled"],
)
def test_who_is_only_reported(node, edit, is_scaled):
    node.start(memory_is_scaled=is_scaled)
    node.pod("greedy", main=2000, edit=edit), node.pod("neighbour", main=13000)
    node.process("greedy", 9000)
    assert not node.after(60, 600)
    assert {name for name, _, _ in node.warnings} == {"greedy"}


def test_a_pod_from_hami_has_its_limit_and_counts_as_a_neighbour(node):
    node.pod("old", main=13000, edit=from_hami(13000)), node.pod("greedy", main=2000)
    node.process("old", 4000), node.process("greedy", 9000)
    assert node.after(60) == {"greedy"}
    assert node.mib(OVER) == {"old/main": 0, "greedy/main": 7000}


def test_copying_hamis_annotation_exempts_nobody(node):
    node.pod("greedy", main=0, edit=from_hami(9000)), node.pod("neighbour", main=13000)
    node.process("greedy", 9000)
    assert node.after(60) == {"greedy"}


def test_a_quiet_node_is_written_once(node):
    node.pod("web", main=2000), node.process("web", 1000)
    node.after(60, 60)
    assert node.patches == [None]


def test_a_report_is_renewed_and_outlasts_an_outage(node, monkeypatch):
    monkeypatch.setattr(reporter, "RENEWAL_SECONDS", 0)
    node.pod("greedy", main=2000), node.pod("neighbour", main=13000)
    node.process("greedy", 9000)
    node.after()
    node.api_is_down = True
    assert not node.after(60)
    node.api_is_down = False
    assert node.after() == {"greedy"}
    written = len(node.patches)
    assert node.after() == {"greedy"}
    assert len(node.patches) > written
