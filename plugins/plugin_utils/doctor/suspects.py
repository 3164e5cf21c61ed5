"""Reading events, and the logs of a few failing pods."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest

from ....runtime.hami.model.objects import Object
from ..objects import is_ready
from ..site.cluster import Cluster
from ..site.evidence import log_of
from ..text import counted
from .catalogue import known_error_in
from .complaints import has_crashed, has_started, is_troubled, npus_of, uses_accelerators
from .parts import Part, statuses_of
from .redaction import scrubbed
from .snapshot import Snapshot

Secrets = Mapping[str, Sequence[str]]  # By pod UID.

MOST_LOGS = 12
_LAST_LINES = 40
_LAST_EVENTS = 5
_LONGEST_LINE = 1000
# They repeat what the pod's own probes and hooks printed.
_PRIVATE_REASONS = ("Unhealthy", "ProbeWarning", "FailedPostStartHook", "FailedPreStopHook")


def read_warnings(cluster: Cluster, snapshot: Snapshot, secrets: Secrets) -> dict[str, list[str]]:
    workloads = {item["metadata"]["uid"]: is_troubled(item) for item in snapshot.parts[Part.WORKLOAD]}
    pods = {item["metadata"]["uid"] for item in snapshot.pods}
    found: dict[str, list[str]] = {}
    refusal_of_ours = ("FailedCreate", snapshot.namespace)
    events = cluster.items("/api/v1/events", field_selector="type=Warning")
    for event in sorted(events, key=_time_of):
        subject, reason = event["involvedObject"], event.get("reason")
        uid = subject.get("uid", "") if subject.get("kind") == "Pod" else f"{subject.get('kind')} {subject.get('name')}"
        if uid in workloads:
            is_wanted = workloads[uid] and reason not in _PRIVATE_REASONS
        else:
            is_wanted = uid in pods or reason == "GpuUnhealthy" or (reason, subject.get("namespace")) == refusal_of_ours
        if is_wanted:
            line = f"{reason}: {scrubbed(event.get('message', '')[:_LONGEST_LINE], secrets.get(uid, ()))}"
            found[uid] = [*found.get(uid, ()), line][-_LAST_EVENTS:]
    return found


def read_logs(
    cluster: Cluster, snapshot: Snapshot, secrets: Secrets, asked_for: str, note_unseen: Callable[[str], None]
) -> dict[str, list[str]]:
    nodes = snapshot.cluster.nodes
    suspects = [pod for pod in _suspects(snapshot, asked_for) if is_ready(nodes.get(pod["spec"].get("nodeName"), {}))]
    if (left_out := len(suspects) - MOST_LOGS) > 0:
        note_unseen(f"the logs of {counted(left_out, 'more failing pod')}; name one in hami_pod")
    workloads = {pod["metadata"]["uid"] for pod in snapshot.parts[Part.WORKLOAD]}

    def read(pod: Object) -> tuple[str, list[str]]:
        uid, started = pod["metadata"]["uid"], _started(pod)
        containers = [one for one in started if not one.get("ready")] or started
        lines = log_of(cluster, {**pod, "spec": {"containers": containers[:3]}}, _LAST_LINES)
        kept = (line[:_LONGEST_LINE] for line in lines if line.strip() and not line.startswith("(no log: "))
        if uid in workloads:  # Of users' logs, only the errors that we know.
            kept = (kind[1] for line in kept if (kind := known_error_in(line, Part.WORKLOAD)))
        return uid, [scrubbed(line, secrets.get(uid, ())) for line in kept]

    with ThreadPoolExecutor(4) as pool:
        return dict(pool.map(read, suspects[:MOST_LOGS]))


def _suspects(snapshot: Snapshot, asked_for: str) -> Iterator[Object]:
    """The parts take turns, so that one which fails on every node leaves reads for the others."""
    named = snapshot.pod_named.get(asked_for)
    groups = [[pod for pod in pods if _is_suspect(snapshot, part, pod)] for part, pods in snapshot.parts.items()]
    others = (pod for turn in zip_longest(*groups) for pod in turn if pod is not named)
    return (pod for pod in (named, *others) if pod and _started(pod))


def _is_suspect(snapshot: Snapshot, part: Part, pod: Object) -> bool:
    if part is Part.WORKLOAD:
        return has_crashed(pod) and uses_accelerators(pod, snapshot.words)
    node = pod["spec"].get("nodeName")
    if part is Part.NPU_PLUGIN and node in snapshot.nodes and not npus_of(snapshot.cluster.nodes[node]):
        return True
    return is_troubled(pod)


def _started(pod: Object) -> list[Object]:
    return [one for one in statuses_of(pod) if has_started(one)]


def _time_of(event: Object) -> str:
    return str(
        (event.get("series") or {}).get("lastObservedTime")
        or event.get("lastTimestamp")
        or event.get("eventTime")
        or ""
    )
