"""The scheduler, and the webhook that its pods serve."""

import re
import time
from collections.abc import Iterator

from ...checks.finding import Finding
from ...objects import is_ready
from ...site.snapshot import SCHEDULER
from ...text import listed
from ..catalogue import finding
from ..complaints import explain_failure, is_troubled
from ..parts import Part, leaders_among
from ..snapshot import Snapshot

_WEBHOOK = "webhook hami-webhook"
_WARNING_SECONDS = 30 * 86400
# Every issuer that we use has renewed a certificate well before this share of its life is left.
_LAST_SHARE = 1 / 6


def check_scheduler(snapshot: Snapshot) -> Iterator[Finding]:
    for pod in filter(is_troubled, snapshot.parts[Part.SCHEDULER]):
        yield from explain_failure(snapshot, pod, Part.SCHEDULER, "scheduler-failing")
    if snapshot.is_installed:
        replicas = str(snapshot.values["scheduler"]["replicas"])
        for subject, faults in ((f"Deployment {SCHEDULER}", _scheduler_faults), (_WEBHOOK, _webhook_faults)):
            for kind, found in faults(snapshot):
                yield finding(kind, subject, found, namespace=snapshot.namespace, replicas=replicas)


def _scheduler_faults(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    pods = snapshot.parts[Part.SCHEDULER]
    if not any(map(is_ready, pods)):
        refusals = [
            lines[-1] for name, lines in snapshot.warnings.items() if name.startswith(f"ReplicaSet {SCHEDULER}")
        ]
        yield (
            "scheduler-down",
            ". ".join([f"none of its {len(pods)} pods is ready" if pods else "it has no pod", *refusals[-1:]]),
        )
    elif not leaders_among(pods):
        yield "scheduler-leaderless", "its pods are ready, and none of them leads"
    images = {one["image"] for pod in pods for one in pod["spec"]["containers"] if one["name"] == "kube-scheduler"}
    for image in sorted(images):
        ours, servers = (re.match(r"v?1\.(\d+)", text) for text in (image.rpartition(":")[2], snapshot.cluster.version))
        if ours and servers and (behind := int(servers[1]) - int(ours[1])):
            found = f"it runs {image} against Kubernetes {snapshot.cluster.version}"
            yield "scheduler-behind" if behind == 1 else "scheduler-skew", found
    if snapshot.ghosts:
        yield "grant-without-pod", f"it still charges for {listed(snapshot.ghosts)}"


def _webhook_faults(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    if certificate := snapshot.certificate:
        left, end = (
            certificate.expires - snapshot.taken_at,
            time.strftime("%F %T UTC", time.gmtime(certificate.expires)),
        )
        if left <= 0:
            yield "certificate-expired", f"its certificate expired at {end}"
        elif left < min(_WARNING_SECONDS, (certificate.expires - certificate.issued) * _LAST_SHARE):
            yield "certificate-expiring", f"its certificate expires at {end}, and has not been renewed"
    for obstacle in snapshot.admission:
        _, is_refused, answer = obstacle.partition(" answered ")
        if not is_refused:
            yield "webhook-bypassed", obstacle
        else:
            kind = "webhook-untrusted" if "x509:" in answer or "root certificates" in answer else "webhook-failing"
            yield kind, f"a dry-run GPU pod was refused with {answer}"
