"""How far a rollout has come on one node. It is an annotation, so that it is written together with the cordon."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields

from ....runtime.hami.model.objects import Object, annotations_of
from ..cordon import cordoned_by
from ..errors import SiteError

ANNOTATION = "hami.io/rollout"
PAUSE_LABEL = "hami.io/agent-paused"  # The agent's DaemonSet avoids nodes that have it.
OWNER = "hami-rollout"
FORMAT_VERSION = 1
DRAINING, CHANGING, CHANGED = "draining", "changing", "changed"
DONE, FAILED, LEFT = "done", "failed", "left"


@dataclass(frozen=True)
class State:
    name: str
    run: str
    stage: str
    began: float = 0
    seconds: float = 0  # From cordon to uncordon, if one run did it all.
    is_resumed: bool = False
    boot_id: str = ""  # While the node still has it, the reboot is yet to come.
    offered: Mapping[str, int] = field(default_factory=dict)  # The accelerators that the node must offer again.
    undo: list[Object] = field(default_factory=list)  # Entries of the site record.
    reason: str = ""
    must_reboot: bool = False

    @property
    def is_unfinished(self) -> bool:
        return self.stage in (DRAINING, CHANGING, CHANGED)

    def as_metadata(self) -> Object:
        text = json.dumps({"version": FORMAT_VERSION, **asdict(self)}, separators=(",", ":"))
        return {"annotations": {ANNOTATION: text}}


def read_state(node: Object) -> State | None:
    if (text := annotations_of(node).get(ANNOTATION)) is None:
        return None
    where = f"The annotation {ANNOTATION} of node {node['metadata']['name']}"
    try:
        stored = json.loads(text)
        if stored["version"] != FORMAT_VERSION:
            raise SiteError(f"{where} has format version {stored['version']}. Upgrade this collection.")
        return State(**{one.name: stored[one.name] for one in fields(State) if one.name in stored})
    except (KeyError, TypeError, ValueError) as error:
        raise SiteError(f"{where} cannot be read ({error!r}). Remove it, and the node counts as not done.") from error


def read_states(nodes: Iterable[Object]) -> dict[str, State]:
    return {node["metadata"]["name"]: state for node in nodes if (state := read_state(node))}


def is_held(node: Object) -> bool:
    """Whether a rollout cordoned it, this one or an earlier one."""
    return cordoned_by(node) == OWNER
