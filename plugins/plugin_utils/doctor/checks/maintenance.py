"""Rollouts and upgrades that have not been finished."""

from collections.abc import Iterator

from .....runtime.hami.model.objects import annotations_of
from ...checks.finding import Finding
from ...cordon import is_cordoned
from ...errors import SiteError
from ...objects import labels_of, name_of
from ...rollout.state import FAILED, PAUSE_LABEL, read_state
from ...site.snapshot import AGENT
from ...upgrade.agents import HOLD_ANNOTATION
from ..catalogue import finding
from ..snapshot import Snapshot


def check_upgrade(snapshot: Snapshot) -> Iterator[Finding]:
    for daemon_set in snapshot.daemon_sets:
        if name_of(daemon_set) == f"{snapshot.namespace}/{AGENT}" and HOLD_ANNOTATION in annotations_of(daemon_set):
            yield finding("upgrade-unfinished", f"DaemonSet {AGENT}", "an upgrade or a rollback holds its pods back")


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
