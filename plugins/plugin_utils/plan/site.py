"""The changes that would bring a surveyed site to the wanted state."""

import hashlib
from dataclasses import dataclass
from typing import Any

from ....runtime.hami.model.objects import Object, annotations_of
from ...module_utils.handler import backup_path
from ...module_utils.snapshot import SIDE_LOADED_REPOSITORY
from ..objects import labels_of, waiting_reasons
from ..site.helm import RELEASE, description_of
from .containerd import Edit
from .merging import merged
from .survey import GPU_LABEL, Survey
from .values import DEFAULT_KUBELET_ROOT, Values, derive_values, effective, image_reference, upstream_version

POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce"


@dataclass(frozen=True)
class Sources:
    version: str
    image_digest: str
    chart_digest: str


@dataclass(frozen=True)
class ImagePlan:
    reference: str
    architectures: list[str]
    push: bool
    load_onto: list[str]


@dataclass(frozen=True)
class ReleasePlan:
    reason: str  # Why Helm must run; empty when it need not.
    values: Values
    installed_values: Values
    chart_digest: str


@dataclass(frozen=True)
class Plan:
    kubernetes_version: str
    gpu_nodes: list[str]
    create_namespace: bool
    image: ImagePlan
    containerd: dict[str, Edit]
    labels: dict[str, dict[str, str]]
    release: ReleasePlan
    record: list[Object]


def plan_site(survey: Survey, sources: Sources) -> Plan:
    image = _plan_image(survey, sources)
    edits = {name: host.edit for name, host in survey.hosts.items() if host.edit}
    wanted = survey.selector.get(GPU_LABEL)
    labels = {
        name: {GPU_LABEL: wanted}
        for name, node in survey.gpu_nodes.items()
        if wanted is not None and labels_of(node).get(GPU_LABEL) != wanted
    }
    return Plan(
        kubernetes_version=upstream_version(survey.cluster.version),
        gpu_nodes=list(survey.gpu_nodes),
        create_namespace=survey.cluster.namespace is None,
        image=image,
        containerd=edits,
        labels=labels,
        release=_plan_release(survey, sources, image.reference),
        record=_record_entries(survey, image, edits, labels),
    )


def _plan_image(survey: Survey, sources: Sources) -> ImagePlan:
    settings, cluster = survey.settings, survey.cluster
    # The scheduler may run on any node that can pull the image.
    nodes = survey.gpu_nodes if survey.side_loads else cluster.nodes
    systems = (node["status"]["nodeInfo"] for node in nodes.values())
    architectures = sorted({system["architecture"] for system in systems if system["operatingSystem"] == "linux"})
    if settings.image:
        return ImagePlan(settings.image, architectures, push=False, load_onto=[])
    inputs = " ".join([sources.image_digest, settings.image_base, *architectures])
    tag = f"{sources.version}-{hashlib.sha256(inputs.encode()).hexdigest()[:12]}"
    if survey.side_loads:
        reference = f"{SIDE_LOADED_REPOSITORY}:{tag}"
        lacking = [name for name, host in survey.hosts.items() if reference not in host.images]
        return ImagePlan(reference, architectures, push=False, load_onto=lacking)
    reference = f"{settings.image_registry.rstrip('/')}/hami-gpu:{tag}"
    release = cluster.release
    installed = release and image_reference(effective(release.defaults, release.values)["devicePlugin"]["image"])
    pulls_fail = any({"ErrImagePull", "ImagePullBackOff"} & waiting_reasons(pod).keys() for pod in cluster.pods)
    return ImagePlan(reference, architectures, push=installed != reference or pulls_fail, load_onto=[])


def _plan_release(survey: Survey, sources: Sources, image: str) -> ReleasePlan:
    settings, cluster, release = survey.settings, survey.cluster, survey.cluster.release
    class_name = survey.runtime_class_name
    existing = cluster.runtime_classes.get(class_name)
    is_ours = existing is not None and annotations_of(existing).get("meta.helm.sh/release-name") == RELEASE
    derived = derive_values(
        image=image,
        side_loaded=survey.side_loads,
        kube_scheduler_image=settings.kube_scheduler_image,
        kubernetes_version=cluster.version,
        create_runtime_class=bool(class_name) and (existing is None or is_ours),
        kubelet_root=next((host.kubelet_root for host in survey.hosts.values()), DEFAULT_KUBELET_ROOT),
        plugin=survey.plugin_values,
    )
    values = merged(derived, settings.values)
    if release is None:
        reason = "it is not installed"
    elif release.status != "deployed":
        reason = f"its status is {release.status}"
    elif release.values != values:
        reason = "its values change"
    elif release.description != description_of(sources.chart_digest):
        reason = "its chart changes"
    elif cluster.missing_objects:
        reason = f"it has lost {', '.join(cluster.missing_objects)}"
    else:
        reason = ""
    return ReleasePlan(reason, values, release.values if release else {}, sources.chart_digest)


def _record_entries(
    survey: Survey, image: ImagePlan, edits: dict[str, Edit], labels: dict[str, dict[str, str]]
) -> list[Object]:
    node_of = survey.node_of_host
    entries: list[dict[str, Any]] = []
    if survey.cluster.namespace is None:
        entries.append({"kind": "namespace", "name": survey.settings.namespace})
    for host, edit in edits.items():
        if edit.addition:
            backup = str(backup_path(edit.path, edit.sha256)) if edit.sha256 else None
            entries.append(
                {"kind": "file", "node": node_of[host], "path": edit.path, "backup": backup, "added": edit.addition}
            )
    entries += [
        {"kind": "image", "node": node_of[host], "repository": SIDE_LOADED_REPOSITORY} for host in image.load_onto
    ]
    for node, added in labels.items():
        previous = labels_of(survey.gpu_nodes[node])
        entries += [{"kind": "label", "node": node, "key": key, "previous": previous.get(key)} for key in added]
    return list(entries)
