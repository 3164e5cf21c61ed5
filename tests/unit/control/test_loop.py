"""The loop's decisions, with NVML's readings and the clock given by the test. tests/shim runs it on the simulator."""

import pytest

from hami.agent.control import loop
from hami.agent.control.files import UNKNOWN_TIME, CardFeedback, CardLimit, ProcessFeedback, write_feedback, write_slice
from hami.agent.control.holders import Holder
from hami.agent.control.readings import Process, Reading

FIRST, SECOND = (f"GPU-{digit * 8}-0000-0000-0000-000000000000" for digit in "12")
GIB = 1 << 30
A, B = "a" * 64, "b" * 64
HOLDERS = {100: Holder("a", A, 7), 200: Holder("b", B, 7), 300: Holder()}
STRANGER = 300


def reading(memory, busy):
    """By host PID, over 100 ns, so that a percent is a nanosecond."""
    percents = busy or {}
    processes = {
        pid: Process(HOLDERS[pid], memory.get(pid, 0), percents.get(pid, 0), pid in memory) for pid in memory | percents
    }
    return Reading(processes, 100, busy is not None)


class Node:
    def __init__(self, root, monkeypatch):
        self.root, self.tenants, self.told, self.now = root, {}, {}, 0
        self.loop = loop.FeedbackLoop()
        monkeypatch.setattr(loop.time, "monotonic_ns", lambda: self.now)
        monkeypatch.setattr(loop, "write_feedback", self._write)

    def _write(self, directory, now, cards, processes):
        write_feedback(directory, now, cards, processes)
        self.told[directory.name] = (*cards, *processes)

    def tenant(self, container, card=FIRST, priority=1):
        self.tenants[container] = self.root / container
        write_slice(self.root / container, [CardLimit(card, GIB, 30)], priority=priority)

    def tick(self, usage=None, lost=None):
        self.now += 10**9
        self.told, readings = {}, {FIRST: usage or reading({}, {}), SECOND: reading({}, {})}
        readings.pop(lost, None)
        self.loop.tick(self.tenants, readings)
        return self.told


@pytest.fixture
def node(tmp_path, monkeypatch):
    return Node(tmp_path, monkeypatch)


def test_a_container_learns_its_own_use_and_nobody_elses(node):
    node.tenant(A), node.tenant(B)
    usage = reading({100: 5, 200: 6, STRANGER: 9}, {100: 40})

    node.tick(usage)

    assert node.tick(usage)[A] == (CardFeedback(busy_ns=80), ProcessFeedback(100, 7, 0, 5))


@pytest.mark.parametrize(
    ("priorities", "working", "expected"),
    [
        ((1, 1), [100], [(False, False), (True, False)]),
        ((1, 1), [100, 200], [(True, False), (True, False)]),
        ((0, 1), [100, 200], [(False, False), (True, True)]),
        ((0, 1), [200], [(False, False), (False, False)]),
        ((0, 1), [STRANGER], [(True, False), (True, False)]),
    ],
)
def test_who_is_capped_and_who_is_paused(node, priorities, working, expected):
    node.tenant(A, priority=priorities[0]), node.tenant(B, priority=priorities[1])

    told = node.tick(reading({100: 1, 200: 1}, {100: 0, 200: 0} | dict.fromkeys(working, 1)))

    assert [(told[name][0].contended, told[name][0].paused) for name in (A, B)] == expected


def test_rivals_are_the_working_processes_of_others(node):
    node.tenant(A), node.tenant(B)

    told = node.tick(reading({100: 1, 200: 1}, {100: 1, STRANGER: 1}))

    assert [told[name][0].rivals for name in (A, B)] == [1, 2]


def test_work_on_another_card_is_no_contention(node):
    node.tenant(A, priority=0), node.tenant(B, SECOND)

    assert node.tick(reading({100: 1}, {100: 1}))[B] == (CardFeedback(),)


def test_a_pause_outlasts_a_short_rest_but_not_a_long_one_nor_its_cause(node):
    node.tenant(A, priority=0), node.tenant(B)
    node.tick(reading({}, {100: 1}))

    assert [node.tick()[B][0].paused for _ in range(3)] == [True, True, False]
    assert node.tick(reading({}, {100: 1}))[B][0].paused
    del node.tenants[A]
    assert not node.tick()[B][0].paused


def test_a_card_without_utilisation_figures_caps_and_never_pauses(node):
    node.tenant(A, priority=0), node.tenant(B)

    told = node.tick(reading({100: 1, 200: 1}, None))

    assert told[A][0] == told[B][0] == CardFeedback(contended=True, busy_ns=UNKNOWN_TIME)


def test_a_lost_card_affects_only_its_own_tenants(node):
    node.tenant(A), node.tenant(B, SECOND)

    told = node.tick(lost=FIRST)

    assert told == {A: (CardFeedback(contended=True),), B: (CardFeedback(),)}


@pytest.mark.parametrize(
    "damage",
    [
        lambda directory: (directory / "limits").write_bytes(b"\xff\x00version 9"),
        lambda directory: (directory / "limits").write_text("version 1\npolicy odd\npriority 1\ncard x 1 1\n"),
        lambda directory: (directory / "feedback").unlink(),
        lambda directory: directory.rename(directory.with_name("gone")),
    ],
)
def test_one_bad_file_affects_one_tenant_and_is_logged_once(node, caplog, damage):
    node.tenant(A), node.tenant(B)
    damage(node.tenants[A])

    assert [node.tick().keys() for _ in range(3)] == [{B}] * 3
    assert [A in message for message in caplog.messages] == [True]


def test_nothing_that_a_tenant_can_write_matters(node):
    node.tenant(A)
    (node.tenants[A] / "region").unlink()
    (node.tenants[A] / "stray.cache").write_bytes(b"\xff" * 100)

    assert node.tick(reading({100: 5}, {100: 1}))[A] == (CardFeedback(busy_ns=1), ProcessFeedback(100, 7, 0, 5))


def test_memory_held_only_for_drawing_is_not_the_shims_to_count(node):
    node.tenant(A)

    assert node.tick(Reading({100: Process(HOLDERS[100], 5, computes=False)}, 100))[A] == (CardFeedback(busy_ns=0),)
