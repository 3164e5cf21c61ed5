"""The plan and the closing table, for people."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ..grouping import grouped
from ..text import counted, listed
from .forecast import Forecast
from .gate import pace
from .outlook import Census
from .plan import BLOCKED, SKIPPED, Plan
from .state import DONE, FAILED, LEFT, is_held, read_states
from .window import moment, span

_MOST_BATCHES = 10
_MOST_ALIKE = 10


@dataclass(frozen=True)
class Row:
    node: str
    result: str
    note: str
    seconds: float = 0
    is_cordoned: bool = False  # By a rollout.


def describe_plan(plan: Plan, census: Census, with_pods: bool) -> Iterator[str]:
    window = f", until {moment(plan.window_end)}" if plan.window_end else ""
    yield f"Rollout {plan.name}: {counted(len(plan.targets), 'node')} to do{window}."
    if plan.done:
        yield f"Need nothing: {listed(plan.done)}."
    if plan.targets and (seconds := pace(plan.name, read_states(census.nodes.values()))):
        yield f"At the pace so far, allow {span(seconds)} a batch and {span(seconds * len(plan.batches))} in all."
    forecast, batches = Forecast(census), plan.batches
    for number, batch in enumerate(batches if with_pods else batches[:_MOST_BATCHES]):
        yield f"{f'Batch {number}' if number else 'Canary'}: {', '.join(batch)}"
        if with_pods:
            yield from (f"  {line}" for line in forecast.of(batch))
    if not with_pods and len(batches) > _MOST_BATCHES:
        yield f"And so on, to batch {len(batches) - 1}."
    if not with_pods and plan.is_large:
        yield "In a cluster of this size, only --check says where each pod would fit."
    yield from (f"{name}: {result}, as {why}." for name, (result, why) in plan.passed_over.items())


def outcome(plan: Plan, nodes: Mapping[str, Object]) -> list[Row]:
    states = read_states(nodes.values())
    done, held = set(plan.done), {name for name, node in nodes.items() if is_held(node)}

    def row(name: str) -> tuple[str, str, float]:
        state = states.get(name)
        if name in plan.passed_over:
            return *plan.passed_over[name], 0
        if name in done:
            return DONE, "before this run", 0
        if not state or state.run != plan.run:
            return LEFT, plan.stopped, 0
        if state.is_unfinished:
            return FAILED, "Ansible lost the host. Run again to resume.", 0
        return state.stage, state.reason, state.seconds

    names = dict.fromkeys([*plan.done, *(target.node for target in plan.targets), *plan.passed_over])
    others = [
        Row(name, SKIPPED, f"it belongs to the rollout {states[name].name}", 0, True)
        for name in sorted(held & states.keys() - names.keys())
    ]
    return [*(Row(name, *row(name), name in held) for name in names), *others]


def table(rows: list[Row]) -> list[str]:
    cells = [("NODE", "RESULT", "TIME", "NOTE")] + [
        (
            row.node,
            row.result,
            span(row.seconds) if row.seconds else "-",
            "STILL CORDONED. " * row.is_cordoned + row.note,
        )
        for row in _shortened(rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]


def _shortened(rows: list[Row]) -> Iterator[Row]:
    """A short window in a large cluster leaves most nodes untouched, all with one note."""
    alike = grouped(
        (row for row in rows if not (row.seconds or needs_attention(row))), lambda row: (row.result, row.note)
    )
    hidden = {row.node for group in alike.values() for row in group[_MOST_ALIKE:]}
    yield from (row for row in rows if row.node not in hidden)
    for (result, note), group in alike.items():
        if len(group) > _MOST_ALIKE:
            yield Row(f"{len(group) - _MOST_ALIKE} more", result, note)


def verdict(plan: Plan, rows: list[Row]) -> str:
    counts = Counter(row.result for row in rows)
    rare = "".join(f"{counts[result]} {result}, " for result in (BLOCKED, SKIPPED) if counts[result])
    left = f"{counts[LEFT]} left for the next window"
    return f"Rollout {plan.name}: {counts[DONE]} done, {counts[FAILED]} failed, {rare}{left}."


def needs_attention(row: Row) -> bool:
    return row.result in (FAILED, BLOCKED) or row.is_cordoned
