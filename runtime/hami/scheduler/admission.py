"""Validating and completing a pod as it is created."""

import base64
import json
from dataclasses import dataclass, field
from typing import Any

from ..model.grants import GRANT_ANNOTATION, HAMI_DEVICES_ANNOTATION, HAMI_NODE_ANNOTATION
from ..model.objects import Object, annotations_of
from ..model.preferences import read_preferences
from ..model.requests import COUNT, InvalidRequest, Request, amounts_of, containers_of, read_requests

VISIBLE_DEVICES = "NVIDIA_VISIBLE_DEVICES"


@dataclass(frozen=True)
class AdmissionSettings:
    scheduler_name: str
    runtime_class: str = ""


@dataclass
class _Edits:
    patch: list[Object] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def set(self, *path: str | int, value: object) -> None:
        self.patch.append({"op": "add", "path": _pointer(path), "value": value})

    def remove(self, *path: str | int) -> None:
        self.patch.append({"op": "remove", "path": _pointer(path)})


def review(admission_review: Object, settings: AdmissionSettings) -> Object:
    request = admission_review["request"]
    response: dict[str, Any] = {"uid": request["uid"], "allowed": True}
    try:
        edits = _edits_for(request["object"], settings)
    except InvalidRequest as error:
        response.update(allowed=False, status={"code": 400, "message": str(error)})
    else:
        response["warnings"] = edits.warnings
        if edits.patch:
            response.update(patchType="JSONPatch", patch=base64.b64encode(json.dumps(edits.patch).encode()).decode())
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}


def _edits_for(pod: Object, settings: AdmissionSettings) -> _Edits:
    spec, edits = pod["spec"], _Edits()
    requests = {request.container: request for request in read_requests(spec)}
    runtime_class = spec.get("runtimeClassName")
    if requests:
        _check_schedulable(pod)
        if settings.runtime_class and not runtime_class:
            runtime_class = settings.runtime_class
            edits.set("spec", "runtimeClassName", value=runtime_class)
    # Only our scheduler knows that no node advertises memory, cores or priority.
    if any(any(amounts_of(container).values()) for _, _, container in containers_of(spec)):
        edits.set("spec", "schedulerName", value=settings.scheduler_name)
    # A manifest copied from a running pod carries that pod's grant.
    for key in (GRANT_ANNOTATION, HAMI_DEVICES_ANNOTATION, HAMI_NODE_ANNOTATION):
        if key in annotations_of(pod):
            edits.remove("metadata", "annotations", key)
    for group, position, container in containers_of(spec):
        path = ("spec", group, position)
        if container["name"] in requests:
            _complete(container, requests[container["name"]], path, edits)
        elif runtime_class and runtime_class == settings.runtime_class and not _administers_the_node(container):
            _set_visible_devices(container, "void", path, edits)
    return edits


def _check_schedulable(pod: Object) -> None:
    read_preferences(annotations_of(pod))
    if node := pod["spec"].get("nodeName"):
        raise InvalidRequest(
            "pod has node assigned, so no scheduler would choose its cards; "
            f"replace nodeName with nodeSelector: {{kubernetes.io/hostname: {node}}}"
        )


def _complete(container: Object, request: Request, path: tuple[str | int, ...], edits: _Edits) -> None:
    if (container.get("securityContext") or {}).get("privileged"):
        raise InvalidRequest(
            f"container {request.container} is privileged, so it would see every card; "
            "remove privileged: true or the GPU request"
        )
    resources = container["resources"]
    # The kubelet calls the device plugin for this resource alone.
    if COUNT not in amounts_of(container):
        edits.set(*path, "resources", "limits", value={**resources.get("limits", {}), COUNT: str(request.count)})
    _set_visible_devices(container, None, path, edits)


def _set_visible_devices(container: Object, value: str | None, path: tuple[str | int, ...], edits: _Edits) -> None:
    """The NVIDIA runtime gives a container the cards that this variable names, and CUDA images set it to `all`."""
    written = container.get("env") or []
    wanted = [] if value is None else [{"name": VISIBLE_DEVICES, "value": value}]
    found = [entry for entry in written if entry["name"] == VISIBLE_DEVICES]
    if found == wanted:
        return
    edits.set(*path, "env", value=[entry for entry in written if entry not in found] + wanted)
    if any(entry.get("value") not in ("none", "void") for entry in found):
        edits.warnings.append(
            f"container {container['name']}: {VISIBLE_DEVICES} is ignored; ask for cards with {COUNT}"
        )


def _administers_the_node(container: Object) -> bool:
    context = container.get("securityContext") or {}
    return bool(context.get("privileged")) or "SYS_ADMIN" in (context.get("capabilities") or {}).get("add", ())


def _pointer(path: tuple[str | int, ...]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
