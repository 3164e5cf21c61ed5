"""Why a user's pod is Pending, or failed to start."""

from collections.abc import Iterator
from datetime import datetime

from .....runtime.hami.model.objects import Object, annotations_of
from .....runtime.hami.model.pods import Pod
from .....runtime.hami.model.quotas import read_quota
from .....runtime.hami.model.reasons import Reason
from .....runtime.hami.placement.usage import total_charge
from ...checks.finding import Finding
from ...objects import name_of
from ...text import listed
from ..catalogue import finding, kind_of
from ..complaints import about_pod, explain_failure, is_troubled, resources_asked, scheduling_refusal, uses_accelerators
from ..parts import Part
from ..snapshot import Snapshot
from .ascend_pods import why_npu_pod_waits

_PATIENCE_SECONDS = 60  # For a scheduler to look at a new pod.


def check_pods(snapshot: Snapshot, asked_for: str) -> Iterator[Finding]:
    if asked_for and asked_for not in snapshot.pod_named:
        yield finding("pod-not-found", asked_for, "there is no such pod", namespace=asked_for.partition("/")[0])
    for item, pod in snapshot.workloads:
        is_asked_for = str(pod) == asked_for
        if not pod.finished and (misplaced := [key for key in annotations_of(item) if key in snapshot.words.largest]):
            yield about_pod("limit-misplaced", item, f"{listed(misplaced)} is an annotation, which does nothing")
        if is_troubled(item) and (is_asked_for or uses_accelerators(item, snapshot.words)):
            yield from _check_troubled(snapshot, item, pod, is_asked_for)
    for item in snapshot.quotas:
        if keys := read_quota(item, snapshot.words).idle_keys:
            yield finding("quota-key-unknown", f"ResourceQuota {name_of(item)}", f"{listed(keys)} limits nothing")


def _check_troubled(snapshot: Snapshot, item: Object, pod: Pod, is_asked_for: bool) -> Iterator[Finding]:
    message = item["status"].get("message", "")
    if not pod.node:
        if reason := why_npu_pod_waits(snapshot, item) or _why_pending(snapshot, item, pod, is_asked_for):
            yield about_pod(reason[0], item, reason[1])
    elif item["status"].get("reason") == "UnexpectedAdmissionError":
        if pod.requests and not pod.grant:
            yield about_pod("pod-ungranted", item, f"it reached {pod.node} with no grant. {message}")
        else:
            yield about_pod("pod-outlived-plugin" if "no healthy devices" in message else "pod-rejected", item, message)
    else:
        found = explain_failure(snapshot, item, Part.WORKLOAD, "pod-failing" if is_asked_for else "")
        # A user's own image is no business of a site-wide diagnosis.
        yield from (one for one in found if is_asked_for or not kind_of(one.id).is_pull)


def _why_pending(snapshot: Snapshot, item: Object, pod: Pod, is_asked_for: bool) -> tuple[str, str] | None:
    refusal, scheduler, words = scheduling_refusal(item), item["spec"].get("schedulerName", ""), snapshot.words
    if pod.problem:
        return "pod-invalid", pod.problem
    wants_slices = resources_asked(item) & (words.largest.keys() - {words.count})
    if wants_slices and scheduler == "default-scheduler":
        return "pod-missed-webhook", f"it asks for {listed(sorted(wants_slices))}, and waits for {scheduler}"
    if not refusal:
        created = datetime.fromisoformat(item["metadata"]["creationTimestamp"]).timestamp()
        is_overdue = is_asked_for or snapshot.taken_at - created > _PATIENCE_SECONDS
        return ("pod-unnoticed", f"{scheduler} has not looked at it") if is_overdue else None
    if not any(text in refusal for text in (*Reason, f"Insufficient {words.count}")):
        return "pod-unschedulable", refusal
    # The scheduler's own event also names the largest request that fits.
    events = (line for line in reversed(snapshot.warnings.get(pod.uid, ())) if line.startswith("FilteringFailed"))
    found = next(events, refusal)
    if Reason.OVER_QUOTA in refusal:
        return "pod-over-quota", found
    return "pod-no-room", found + (_largest_tenants(snapshot) if is_asked_for else "")


def _largest_tenants(snapshot: Snapshot) -> str:
    held = [
        (total_charge(pod, pod.slices).memory_mib, pod)
        for _, pod in snapshot.workloads
        if any(pod.slices.values()) and not pod.finished
    ]
    held.sort(key=lambda pair: -pair[0])
    return f" Held by {listed(f'{pod} ({memory} MiB on {pod.node})' for memory, pod in held)}." if held else ""
