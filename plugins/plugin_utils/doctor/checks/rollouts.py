"""Nodes that a rollout has not put back into service."""

from collections.abc import Iterator

from ...checks.finding import Finding
from ...cordon import is_cordoned
from ...errors import SiteError
from ...objects import labels_of
from ...rollout.state import FAILED, PAUSE_LABEL, read_state
from ..catalogue import finding
from ..snapshot import Snapshot


def check_rollouts(snapshot: Snapshot) -> Iterator[Finding]:
    for name, node in snapshot.cluster.nodes.items():
        try:
            state = read_state(node)
        except SiteError as error:
            yield finding("rollout-unfinished", name, str(error))
            continue
        if state and is_cordoned(node) and (state.is_unfinished or state.stage == FAILED):
            found = f"the rollout {state.name} left it cordoned, at the stage {state.stage}. {state.reason}"
            yield finding("rollout-unfinished", name, found.strip())
        elif PAUSE_LABEL in labels_of(node):
            yield finding("rollout-unfinished", name, f"the label {PAUSE_LABEL} keeps its agent away")
