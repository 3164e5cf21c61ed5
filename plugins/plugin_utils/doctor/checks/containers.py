"""Why a running container sees no card, sees too many, or is not limited."""

from collections.abc import Iterator

from .....runtime.hami.model.escapes import Escape
from .....runtime.hami.model.objects import Object, annotations_of
from .....runtime.hami.model.pods import Pod
from .....runtime.hami.model.requests import Request, containers_of, resources_of
from .....runtime.hami.model.vocabulary import WHOLE
from ...checks.finding import Finding
from ...text import listed
from ..complaints import about_pod, uses_accelerators
from ..facts import Container
from ..snapshot import Snapshot

Fault = tuple[str, str]
_ALL_CARDS, _INJECT = "nvml-mock.nvidia.com/devices", "nvml-mock.nvidia.com/inject"


def check_containers(snapshot: Snapshot, asked_for: str) -> Iterator[Finding]:
    for item, pod in snapshot.workloads:
        if pod.running_containers and not pod.terminating:
            faults = list(_faults(snapshot, item, pod))
            if str(pod) == asked_for and not faults:
                faults += _surprises(snapshot, item, pod)
            yield from (about_pod(kind, item, found) for kind, found in faults)
    for node in snapshot.nodes.values():
        for offender in node.overuse.offenders if node.overuse and node.overuse.is_fresh(snapshot.taken_at) else ():
            if item := snapshot.pod_named.get(f"{offender.namespace}/{offender.name}", {}):
                yield about_pod("pod-overuse", item, offender.evidence)


def _faults(snapshot: Snapshot, item: Object, pod: Pod) -> Iterator[Fault]:
    wants_all = annotations_of(item).get(_ALL_CARDS, "").lower() == "true"
    if snapshot.survey.simulates and (pod.grant or wants_all) and (why := _why_not_injected(snapshot, item, pod)):
        yield "pod-not-injected", why
        return
    facts, requests = snapshot.facts_of_node.get(pod.node), {request.container: request for request in pod.requests}
    for _, _, container in containers_of(item["spec"]):
        if (name := container["name"]) not in pod.running_containers:
            continue
        seen = facts.containers.get(pod.running_containers[name]) if facts else None
        fault = None
        if pod.requests and "dind" in container["image"]:
            fault = "pod-nested", f"runs {container['image']}"
        elif (
            seen
            and (name in pod.grant or (wants_all and snapshot.survey.simulates))
            and not (seen.cards and seen.has_driver)
        ):
            kind = "pod-not-injected" if snapshot.survey.simulates else "pod-no-card"
            fault = kind, f"has {'no driver libraries' if seen.cards else 'no /dev/nvidia* card'}"
        elif name in requests and pod.slices.get(name):
            fault = _why_unlimited(pod, requests[name], container, seen)
        elif seen and seen.cards and not (wants_all or _may_see_cards(item, container)):
            fault = "pod-sees-cards", f"asked for no card, and has {seen.cards} with no limit"
        if fault:
            yield fault[0], f"container {name} {fault[1]}"


def _why_not_injected(snapshot: Snapshot, item: Object, pod: Pod) -> str:
    if annotations_of(item).get(_INJECT, "").lower() == "false":
        return f"it has the annotation {_INJECT}=false"
    excluded = ("kube-system", *snapshot.values["mockDevicePlugin"]["nri"]["excludedNamespaces"])
    return f"the namespace {pod.namespace} is excluded" if pod.namespace in excluded else ""


def _why_unlimited(pod: Pod, request: Request, container: Object, seen: Container | None) -> Fault | None:
    if request.escape is Escape.NO_SHIM and request.cores == WHOLE:
        return None  # It has its cards to itself.
    if request.escape and (pod.trusted or not pod.grant):
        return "pod-control-disabled", f"sets {request.escape}"
    if seen and pod.grant:
        if not (seen.has_shim and seen.has_limits):
            return "pod-shim-lost", f"has lost /usr/local/vgpu/{'limits' if seen.has_shim else 'libvgpu.so'}"
        if seen.engine:
            return "pod-nested", f"runs {seen.engine}"
        if not seen.is_preloaded:
            return "pod-unlimited", "has no /etc/ld.so.preload of ours"
        if seen.unlimited:
            return "pod-unlimited", f"runs {listed(seen.unlimited)} with the CUDA driver and without libvgpu.so"
    variables = {entry["name"]: entry.get("value", "") for entry in container.get("env", ())}
    if "video" in variables.get("NVIDIA_DRIVER_CAPABILITIES", "") and not request.wants_whole_cards:
        return "pod-video", "asks for the video engines"
    return None


def _may_see_cards(item: Object, container: Object) -> bool:
    """It has another kind of request, or it administers the node."""
    return bool(
        any(name.startswith("nvidia.com/") for name in resources_of(container))
        or container.get("resources", {}).get("claims")
        or (container.get("securityContext") or {}).get("privileged")
        or item["spec"].get("volumes")
    )


def _surprises(snapshot: Snapshot, item: Object, pod: Pod) -> Iterator[Fault]:
    """Not faults, unless someone asks about this very pod."""
    if not uses_accelerators(item, snapshot.words) and _ALL_CARDS not in annotations_of(item):
        yield "pod-asks-nothing", f"no container has {snapshot.words.count} in its limits"
    elif pod.inherited and not any(pod.inherited.values()):
        yield "pod-whole-cards", "another device plugin gave it whole cards"
