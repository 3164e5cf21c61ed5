"""The changes that would bring a surveyed site to the wanted state."""

from dataclasses import dataclass
from typing import Any

from ....runtime.hami.model.objects import Object, annotations_of
from ...module_utils.editing import backup_path
from ..objects import labels_of
from ..site.helm import RELEASE, description_of
from ..site.sources import PRODUCT, SIMULATOR, Sources
from .containerd_files import Edit
from .images import ImagePlan, plan_images
from .injection import Injection
from .merging import merged
from .simulation import simulation_values
from .survey import GPU_LABEL, Survey
from .values import DEFAULT_KUBELET_ROOT, Values, derive_values, upstream_version

POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce"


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
    images: dict[str, ImagePlan]
    containerd: dict[str, Edit]
    injection: Injection
    labels: dict[str, dict[str, str]]
    release: ReleasePlan
    record: list[Object]


def plan_site(survey: Survey, sources: Sources) -> Plan:
    images = plan_images(survey, sources)
    edits = survey.containerd_edits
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
        images=images,
        containerd=edits,
        injection=survey.injection,
        labels=labels,
        release=_plan_release(survey, sources, images),
        record=_record_entries(survey, images, edits, labels),
    )


def _plan_release(survey: Survey, sources: Sources, images: dict[str, ImagePlan]) -> ReleasePlan:
    settings, cluster, release = survey.settings, survey.cluster, survey.cluster.release
    class_name = survey.runtime_class_name
    existing = cluster.runtime_classes.get(class_name)
    is_ours = existing is not None and annotations_of(existing).get("meta.helm.sh/release-name") == RELEASE
    derived = derive_values(
        image=images[PRODUCT].reference,
        side_loaded=survey.side_loads,
        kube_scheduler_image=settings.kube_scheduler_image,
        kubernetes_version=cluster.version,
        create_runtime_class=bool(class_name) and (existing is None or is_ours),
        kubelet_root=next((host.kubelet_root for host in survey.hosts.values()), DEFAULT_KUBELET_ROOT),
        plugin=survey.plugin_values,
    )
    derived["devicePlugin"] |= {"runtimeClassName": class_name, "deviceListStrategy": survey.injection.strategy}
    if survey.injection.uses_cdi and survey.toolkits:
        derived["devicePlugin"]["nvidiaHookPath"] = next(iter(survey.toolkits.values())).ctk
    if survey.simulates:
        derived = merged(derived, simulation_values(survey, images[SIMULATOR]))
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
    survey: Survey, images: dict[str, ImagePlan], edits: dict[str, Edit], labels: dict[str, dict[str, str]]
) -> list[Object]:
    node_of = survey.node_of_host
    entries: list[dict[str, Any]] = []
    if survey.cluster.namespace is None:
        entries.append({"kind": "namespace", "name": survey.settings.namespace})
    for host, edit in edits.items():
        if edit.addition or edit.lines:
            backup = str(backup_path(edit.path, edit.sha256)) if edit.sha256 else None
            entry = {"kind": "file", "node": node_of[host], "path": edit.path, "backup": backup, "added": edit.addition}
            entries.append(entry | ({"lines": list(edit.lines)} if edit.lines else {}))
    entries += [
        {"kind": "image", "node": node_of[host], "repository": image.reference.rpartition(":")[0]}
        for image in images.values()
        for host in image.load_onto
    ]
    entries += [
        {"kind": "toolkit", "node": node_of[host], "path": edit.path, "key": edit.key, "previous": not edit.value}
        for stage in (survey.injection.before_release, survey.injection.after_release)
        for host, edit in stage.items()
    ]
    for node, added in labels.items():
        previous = labels_of(survey.gpu_nodes[node])
        entries += [{"kind": "label", "node": node, "key": key, "previous": previous.get(key)} for key in added]
    return list(entries)
