"""What a pod's status, events and log say about it."""

from collections.abc import Iterator

from ....runtime.hami.model.objects import Object, condition_of
from ....runtime.hami.model.quantity import parse_quantity
from ....runtime.hami.model.requests import containers_of, resources_of
from ....runtime.hami.model.vocabulary import MIG_PREFIX, Vocabulary
from ..checks.finding import Finding
from ..npu.nodes import RESOURCE_PREFIX
from ..objects import is_ready, is_terminating, name_of
from .catalogue import finding, known_error_in
from .parts import Part, node_of, statuses_of
from .snapshot import Snapshot

_STARTING = ("ContainerCreating", "PodInitializing")


def is_troubled(pod: Object) -> bool:
    return pod["status"].get("phase") != "Succeeded" and not is_ready(pod) and not is_terminating(pod)


def has_crashed(pod: Object) -> bool:
    states = (one.get(key, {}) for one in statuses_of(pod) for key in ("state", "lastState"))
    return is_troubled(pod) and any(state.get("terminated", {}).get("exitCode") for state in states)


def resources_asked(pod: Object) -> set[str]:
    asked = (resources_of(container).items() for _, _, container in containers_of(pod["spec"]))
    return {name for amounts in asked for name, amount in amounts if amount != "0"}


def uses_accelerators(pod: Object, words: Vocabulary) -> bool:
    return any(name in words.largest or name.startswith((MIG_PREFIX, RESOURCE_PREFIX)) for name in resources_asked(pod))


def npus_of(node: Object) -> dict[str, int]:
    offered = node["status"].get("allocatable", {}).items()
    return {
        name: int(parse_quantity(count)) for name, count in offered if name.startswith(RESOURCE_PREFIX) and count != "0"
    }


def pods_behind(daemon_set: Object) -> int:
    """Those of an earlier revision."""
    status = daemon_set["status"]
    return max(0, int(status.get("currentNumberScheduled", 0) - status.get("updatedNumberScheduled", 0)))


def scheduling_refusal(pod: Object) -> str:
    scheduled = condition_of(pod, "PodScheduled")
    return str(scheduled.get("message", "")) if scheduled.get("status") == "False" else ""


def waiting_init_container(pod: Object) -> str:
    """The one that has started and not succeeded."""
    started = (one for one in pod["status"].get("initContainerStatuses", ()) if has_started(one))
    return next((one["name"] for one in started if not one.get("ready")), "")


def has_started(status: Object) -> bool:
    return bool(status.get("containerID") or status.get("lastState"))


def complaints(snapshot: Snapshot, pod: Object, part: Part) -> Iterator[str]:
    """The most telling first. Events outlast their cause, so they count only until the containers run."""
    uid, status, statuses = pod["metadata"]["uid"], pod["status"], statuses_of(pod)
    if status.get("message"):
        yield f"{status.get('reason', 'Failed')}: {status['message']}"
    log = snapshot.logs.get(uid, ())
    # These two stay up, and their last line is what they wait for now.
    yield from reversed(log[-1:] if part in (Part.AGENT, Part.SIMULATOR) and not has_crashed(pod) else log)
    states = [
        (one["name"], state)
        for one in statuses
        for key in ("state", "lastState")
        for state in one.get(key, {}).values()
    ]
    for name, state in states:
        if told := state.get("message") or (state.get("exitCode") and f"exit code {state['exitCode']}"):
            yield f"container {name}: {state.get('reason')}: {told}"
    if refusal := scheduling_refusal(pod):
        yield refusal
    elif status.get("phase") == "Pending":
        past = ("FailedScheduling", "FilteringFailed")
        yield from (line for line in reversed(snapshot.warnings.get(uid, ())) if not line.startswith(past))
    yield from (f"container {name}: {state['reason']}" for name, state in states if state.get("reason") in _STARTING)


def explain_failure(snapshot: Snapshot, pod: Object, part: Part, otherwise: str) -> Iterator[Finding]:
    """By the first known error that the pod shows, or else as the kind `otherwise`, if that names one."""
    said = list(complaints(snapshot, pod, part))
    is_pulling = any("Image" in one["state"].get("waiting", {}).get("reason", "") for one in statuses_of(pod))
    known = [(found[0], line) for line in said if (found := known_error_in(line, part, is_pulling))]
    if known:
        kind, line = min(known, key=lambda pair: pair[0].rank)
        yield about_pod(kind.id, pod, line)
    elif otherwise:
        step = f"in its init container {name}: " if (name := waiting_init_container(pod)) else ""
        yield about_pod(otherwise, pod, step + (said[0] if said else "it is not Ready"))


def about_pod(kind: str, pod: Object, found: str, **names: str) -> Finding:
    metadata = pod["metadata"]
    return finding(
        kind, name_of(pod), found, namespace=metadata["namespace"], pod=metadata["name"], node=node_of(pod), **names
    )
