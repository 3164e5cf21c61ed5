"""The little that we need to remember of a pod."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from .grants import GRANT_ANNOTATION, Grant, decode_grant
from .objects import Object, annotations_of
from .preferences import Preferences, read_preferences
from .requests import Request, containers_of, read_requests


@dataclass(frozen=True, slots=True)
class Pod:
    uid: str
    namespace: str
    name: str
    node: str = ""
    finished: bool = False
    container_names: tuple[str, ...] = ()
    running_containers: Mapping[str, str] = field(default_factory=dict)  # The runtime's id, by name.
    requests: tuple[Request, ...] = ()
    grant: Grant = field(default_factory=dict)
    preferences: Preferences = field(default_factory=Preferences)
    problem: str = ""  # Why the pod cannot be placed as written.

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def read_pod(item: Object) -> Pod:
    """Never raises for what a pod's owner wrote, so that one bad pod cannot stop a watch."""
    metadata, spec, status = item["metadata"], item["spec"], item.get("status", {})
    statuses = [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]
    pod = Pod(
        uid=metadata["uid"],
        namespace=metadata["namespace"],
        name=metadata["name"],
        node=spec.get("nodeName", ""),
        finished=status.get("phase") in ("Succeeded", "Failed"),
        container_names=tuple(container["name"] for _, _, container in containers_of(spec)),
        running_containers={
            container["name"]: container["containerID"].rpartition("/")[2]
            for container in statuses
            if "running" in container.get("state", {}) and "containerID" in container
        },
    )
    annotations = annotations_of(item)
    try:
        pod = replace(pod, requests=read_requests(spec))
        if GRANT_ANNOTATION in annotations:
            pod = replace(pod, grant=decode_grant(annotations[GRANT_ANNOTATION]))
        # Last, because owners can edit these annotations, and a bad edit must not hide the grant.
        return replace(pod, preferences=read_preferences(annotations))
    except ValueError as error:
        return replace(pod, problem=str(error))
