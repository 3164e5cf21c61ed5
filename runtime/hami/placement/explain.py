"""Why a pod does not fit, and what would."""

from dataclasses import dataclass

import numpy as np

from ..model.reasons import Reason
from ..model.requests import Request
from ..model.vocabulary import WHOLE
from .fit import Fit
from .step import Step
from .table import Array, State
from .usage import CORES, MEMORY, SLOTS


@dataclass(frozen=True)
class Offer:
    """The request nearest to a container's own that would fit now."""

    node: str
    count: int
    memory_mib: int
    cores: int


def reasons_by_node(fit: Fit) -> list[str]:
    """Empty for the nodes that fit."""
    reasons = np.full(len(fit.fits), "", object)
    # A later step overwrites an earlier one, so each node ends with the container that it failed on.
    for step, reached in fit.steps:
        failed = reached & ~fit.fits
        if failed.any():
            reasons[failed] = _reasons(step, failed)
    return list(reasons)


def nearest_offer(fit: Fit) -> tuple[Request, Offer | None]:
    """For the furthest container that any node reached."""
    step, reached = fit.steps[-1]
    memory, cores = (step.capacity[kind] - step.used[kind] for kind in (MEMORY, CORES))
    is_open = step.suitable & reached[:, None] & (memory > 0) & (cores > 0)
    count = min(step.request.count, int(is_open.sum(axis=1).max(initial=0)))
    cores = np.minimum(cores, np.where((step.used[SLOTS] > 0) & (step.capacity[CORES] == WHOLE), WHOLE - 1, WHOLE))
    if step.quota_left is not None and (count := min(count, int(step.quota_left[SLOTS].max(initial=0)))):
        share = step.quota_left[:, :, None] // count
        memory, cores = np.minimum(memory, share[MEMORY]), np.minimum(cores, share[CORES])
        is_open &= (memory > 0) & (share[SLOTS] > 0)
    if not count:
        return step.request, None
    nearness = memory / np.maximum(step.memory, 1)
    if step.request.cores:
        nearness = np.minimum(nearness, cores / step.request.cores)
    nearness = np.where(is_open, nearness, -1)
    places = np.argsort(-nearness, axis=1)[:, :count]
    index = int(np.take_along_axis(nearness, places, axis=1)[:, -1].argmax())
    if not is_open[index, places[index]].all():
        return step.request, None
    name = step.table.nodes[step.rows[index]].name
    return step.request, Offer(
        name, count, int(memory[index, places[index]].min()), int(cores[index, places[index]].min())
    )


def _reasons(step: Step, nodes: Array) -> Array:
    unexplained = step.state[nodes] != State.ABSENT
    columns = [unexplained.sum(axis=1), step.usable[nodes].sum(axis=1)]
    order = []
    for reason, refused in step.refusals():
        order.append(reason)
        columns.append((refused[nodes] & unexplained).sum(axis=1))
        unexplained = unexplained & ~refused[nodes]
    # Most nodes fail alike, so each distinct tally is worded once.
    tallies = list(zip(*(column.tolist() for column in columns), strict=True))
    words = {tally: _worded(step.request.count, order, *tally) for tally in set(tallies)}
    return np.array([words[tally] for tally in tallies], object)


def _worded(wanted: int, order: list[Reason], cards: int, usable: int, *counts: int) -> str:
    if not cards:
        return Reason.UNREGISTERED
    if cards < wanted:
        return Reason.TOO_FEW_CARDS
    tally = dict.fromkeys(order, 0)
    for reason, count in zip(order, counts, strict=True):
        tally[reason] += count
    if usable:
        # Enough usable cards can only have failed by their total.
        tally[Reason.PARTIAL if usable < wanted else Reason.OVER_QUOTA] = usable
    return ", ".join(sorted(f"{count}/{cards} {reason}" for reason, count in tally.items() if count))
