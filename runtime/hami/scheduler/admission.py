"""Validating and completing a pod as it is created."""

import posixpath
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from ..model.grants import GRANT_ANNOTATION, WRITTEN_ANNOTATIONS, Slice
from ..model.nodes import GpuNode
from ..model.objects import Object, annotations_of
from ..model.pods import Pod, read_pod
from ..model.requests import MOVED_LIMITS, InvalidRequest, Request, amounts_of, containers_of, resources_of
from ..model.vocabulary import MIG_PREFIX, Vocabulary
from ..placement.quotas import Quotas
from ..placement.usage import total_charge
from .advice import IGNORE_LABEL, advise
from .node_name import turn_node_name_into_affinity
from .patches import Edits, Step
from .visible_devices import hide_cards, leave_to_plugin
from .wording import quota_amounts

_SHIM_PATHS = ("/etc/ld.so.preload", "/usr/local/vgpu")
_MOST_WARNINGS = 50  # The API server passes on only 4,096 characters of them.


@dataclass(frozen=True)
class Admission:
    scheduler_name: str
    runtime_class: str
    words: Vocabulary
    quotas: Quotas
    trusted_namespaces: Container[str]
    nodes: Sequence[GpuNode] = ()

    def review(self, admission_review: Object) -> Object:
        request = admission_review["request"]
        try:
            if request.get("subResource") == "ephemeralcontainers":
                response = self._hide_cards_from_debuggers(request["object"], request["oldObject"]).as_response()
            else:
                response = self._edits_for(request["object"], request["namespace"]).as_response()
        except InvalidRequest as error:
            response = {"allowed": False, "status": {"code": 400, "message": str(error)}}
        return {
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "response": {"uid": request["uid"], **response},
        }

    def _edits_for(self, item: Object, namespace: str) -> Edits:
        spec, annotations, edits = item["spec"], annotations_of(item), Edits()
        own = {key: value for key, value in annotations.items() if key != GRANT_ANNOTATION}
        pod = read_pod(
            {"metadata": {**item["metadata"], "namespace": namespace, "annotations": own}, "spec": spec}, self.words
        )
        is_trusted = namespace in self.trusted_namespaces
        # A mirror pod only shows a static pod, which is running already.
        if "kubernetes.io/config.mirror" in annotations or (is_trusted and pod.labels.get(IGNORE_LABEL) == "ignore"):
            return edits
        if pod.problem:
            raise InvalidRequest(pod.problem)
        self._check_quotas(pod)
        edits.warnings += islice(advise(item, pod, self.words, is_trusted=is_trusted), _MOST_WARNINGS)
        wants_mig = any(name.startswith(MIG_PREFIX) for _, _, one in containers_of(spec) for name in resources_of(one))
        if (pod.requests or wants_mig) and self.runtime_class and not spec.get("runtimeClassName"):
            edits.set("spec", "runtimeClassName", value=self.runtime_class)
        if pod.requests and pod.node:
            turn_node_name_into_affinity(spec, edits)
        # Only our scheduler knows that no node advertises memory, cores or priority.
        if any(any(amounts_of(container, self.words).values()) for _, _, container in containers_of(spec)):
            edits.set("spec", "schedulerName", value=self.scheduler_name)
        # A manifest copied from a running pod carries that pod's grant.
        for key in WRITTEN_ANNOTATIONS:
            if key in annotations:
                edits.remove("metadata", "annotations", key)
        requests = {request.container: request for request in pod.requests}
        for group, position, container in containers_of(spec):
            path = ("spec", group, position)
            if request := requests.get(container["name"]):
                _check_container(container, is_trusted)
                self._complete(container, request, path, edits)
            else:
                hide_cards(container, path, edits, self.words)
        return edits

    def _hide_cards_from_debuggers(self, item: Object, before: Object) -> Edits:
        edits, existing = Edits(), {one["name"] for one in before["spec"].get("ephemeralContainers") or ()}
        for position, container in enumerate(item["spec"].get("ephemeralContainers") or ()):
            if container["name"] not in existing:
                hide_cards(container, ("spec", "ephemeralContainers", position), edits, self.words)
        return edits

    def _check_quotas(self, pod: Pod) -> None:
        """A percentage counts as nothing here, since its card is not known. The scheduler counts it."""
        least = {one.container: (Slice("", one.memory_mib, one.cores),) * one.count for one in pod.requests}
        needed = total_charge(pod, least)
        for quota, left in self.quotas.left_for(pod):
            if needed.exceeds(left):
                asked, remaining = (quota_amounts(quota.hard, amounts, self.words) for amounts in (needed, left))
                raise InvalidRequest(
                    f"exceeding resource quota {quota.name}: over all of its cards the pod needs {asked}, and "
                    f"{remaining} is left; ask for less or raise the quota"
                )

    def _complete(self, container: Object, request: Request, path: tuple[Step, ...], edits: Edits) -> None:
        resources = {side: dict(container["resources"].get(side) or {}) for side in ("limits", "requests")}
        # The kubelet calls the device plugin for this resource alone.
        resources["limits"].setdefault(self.words.count, str(request.count))
        if "initContainers" in path and any(node.has_old_kubelet and node.cards for node in self.nodes):
            moved = {name: one for name, one in amounts_of(container, self.words).items() if name != self.words.count}
            resources = {
                side: {k: v for k, v in amounts.items() if k not in moved} for side, amounts in resources.items()
            }
            others = [entry for entry in container.get("env") or () if entry["name"] != MOVED_LIMITS]
            kept = {"name": MOVED_LIMITS, "value": ",".join(f"{name}={amount}" for name, amount in moved.items())}
            container = {**container, "env": [*others, kept]}
            edits.set(*path, "env", value=container["env"])
        for side, amounts in resources.items():
            if amounts != (container["resources"].get(side) or {}):
                edits.set(*path, "resources", side, value=amounts)
        leave_to_plugin(container, path, edits, self.words)


def _check_container(container: Object, is_trusted: bool) -> None:
    name = container["name"]
    if (container.get("securityContext") or {}).get("privileged"):
        raise InvalidRequest(
            f"container {name} is privileged, so it would see every card; remove that or the GPU request"
        )
    for mount in () if is_trusted else container.get("volumeMounts") or ():
        target = PurePosixPath(posixpath.normpath("/" + mount["mountPath"].lstrip("/")))
        if any(target.is_relative_to(path) for path in _SHIM_PATHS):
            raise InvalidRequest(
                f"container {name} mounts {mount['mountPath']}, where its GPU limits are; use another path"
            )
