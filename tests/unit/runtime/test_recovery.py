import asyncio
from types import SimpleNamespace

import pytest

from hami.agent import changes
from hami.agent.cdi import CdiError, CdiSpec


def test_a_failing_tool_is_tried_again_soon_and_then_seldom(monkeypatch, tmp_path):
    """A driver that is reloaded fails it for a moment, and a lost card for days."""
    failures, pauses = [True] * 5 + [False, True], []

    async def sleep(seconds):
        pauses.append(seconds)
        if not failures:
            raise asyncio.CancelledError

    def refresh():
        if failures.pop(0):
            raise CdiError("no driver")

    spec = CdiSpec(SimpleNamespace(cdi_directory=tmp_path))
    monkeypatch.setattr(spec, "refresh", refresh)
    monkeypatch.setattr(asyncio, "sleep", sleep)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(spec.run())

    assert pauses == [2, 4, 8, 16, 30, 30, 2, 4]


@pytest.mark.parametrize(
    ("back_at", "answers_us", "asked_at", "ending"),
    [
        (5, False, [2, 6], changes.StartAfresh),
        (50, False, [2, 6, 14, 30, 60], changes.StartAfresh),
        (5, True, [2, 6, 14, 30, 60], asyncio.CancelledError),
    ],
)
def test_a_lost_card_is_looked_for_soon_and_then_seldom(monkeypatch, tmp_path, back_at, answers_us, asked_at, ending):
    """The agent starts afresh only for a card that a new process sees and it does not."""
    now, asked = 0, []

    async def sleep(seconds):
        nonlocal now
        now += seconds
        if now > 60:
            raise asyncio.CancelledError

    def fresh_uuids(_):
        asked.append(now)
        return {"GPU-0"} if now >= back_at else set()

    monkeypatch.setattr(asyncio, "sleep", sleep)
    for name, stand_in in {
        "identify_library": lambda _: "the same",
        "answering_cards": lambda: [(0, "GPU-0", None)],
        "all_answer": lambda: True,
        "_mig_layout": lambda _: None,
        "_fresh_uuids": fresh_uuids,
        "trouble_with": lambda _: "" if answers_us and asked and asked[-1] >= back_at else "lost",
    }.items():
        monkeypatch.setattr(changes, name, stand_in)
    settings = SimpleNamespace(driver_root=tmp_path, node_config=lambda: None)

    with pytest.raises(ending):
        asyncio.run(changes.watch_for_changes(settings, SimpleNamespace(config=None, faults={"GPU-0": "lost"})))

    assert asked == asked_at
