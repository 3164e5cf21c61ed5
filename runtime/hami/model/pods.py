"""The little that we need to remember of a pod."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .grants import GRANT_ANNOTATION, Grant, decode_grant
from .host_resources import HostResources, requested_by
from .inherited import read_inherited
from .objects import Object, annotations_of, condition_of, has_finished
from .preferences import Preferences, read_preferences
from .quotas import Traits, read_traits
from .requests import Request, containers_of, read_requests, runs_alone
from .vocabulary import STANDARD, Vocabulary

_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


@dataclass(slots=True)
class Pod:
    uid: str
    namespace: str
    name: str
    labels: Mapping[str, str] = field(default_factory=dict)
    node: str = ""
    is_refused: bool = False  # kube-scheduler found no node, and is making room on none.
    initialized: bool = False
    terminating: bool = False
    finished: bool = False
    containers: Mapping[str, bool] = field(default_factory=dict)  # In the kubelet's order, and whether each runs alone.
    running_containers: Mapping[str, str] = field(default_factory=dict)  # The runtime's id, by name.
    host: HostResources = field(default_factory=HostResources)
    traits: Traits = field(default_factory=Traits)
    priority: int = 0
    may_preempt: bool = True
    prefers_nodes: bool = False  # It has wishes that only kube-scheduler's scoring can weigh.
    requests: tuple[Request, ...] = ()
    preferences: Preferences = field(default_factory=Preferences)
    grant: Grant = field(default_factory=dict)
    inherited: Grant = field(default_factory=dict)  # In place of a grant, if another device plugin started it.
    trusted: bool = False
    problem: str = ""  # Why the pod cannot be placed as written.

    @property
    def slices(self) -> Grant:
        """What it holds, whoever placed it."""
        return self.grant or self.inherited

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def read_pod(item: Object, words: Vocabulary = STANDARD) -> Pod:
    """Never raises for what a pod's owner wrote, so that one bad pod cannot stop a watch."""
    metadata, spec, status = item["metadata"], item["spec"], item.get("status", {})
    statuses = [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]
    containers = [(container, runs_alone(group, container)) for group, _, container in containers_of(spec)]
    pod = Pod(
        uid=metadata.get("uid", ""),
        namespace=metadata.get("namespace", ""),
        name=metadata.get("name", ""),
        labels=metadata.get("labels") or {},
        node=spec.get("nodeName", ""),
        is_refused=not spec.get("nodeName") and _is_refused(item),
        initialized=condition_of(item, "Initialized").get("status") == "True",
        terminating="deletionTimestamp" in metadata,
        finished=has_finished(item),
        containers={container["name"]: is_alone for container, is_alone in containers},
        running_containers={
            container["name"]: container["containerID"].rpartition("/")[2]
            for container in statuses
            if "running" in container.get("state", {}) and "containerID" in container
        },
        traits=read_traits(spec),
        priority=spec.get("priority", 0),
        may_preempt=spec.get("preemptionPolicy") != "Never",
        prefers_nodes=_prefers_nodes(spec),
    )
    annotations = annotations_of(item)
    try:
        # First, because a bad request or annotation must not hide what the pod holds.
        if GRANT_ANNOTATION in annotations:
            pod.grant, pod.trusted = decode_grant(annotations[GRANT_ANNOTATION])
        if pod.node and not pod.grant:
            pod.inherited = read_inherited(spec, annotations, words)
        pod.requests = read_requests(spec, words)
        pod.host = requested_by(containers)
        pod.preferences = read_preferences(annotations)
    except ValueError as error:
        pod.problem = str(error)
    return pod


def _is_refused(item: Object) -> bool:
    is_unschedulable = condition_of(item, "PodScheduled").get("reason") == "Unschedulable"
    return is_unschedulable and not item["status"].get("nominatedNodeName")


def _prefers_nodes(spec: Object) -> bool:
    spreads = spec.get("topologySpreadConstraints") or ()
    return any(kind.get(_PREFERRED) for kind in (spec.get("affinity") or {}).values() if kind) or any(
        spread.get("whenUnsatisfiable") == "ScheduleAnyway" for spread in spreads
    )
