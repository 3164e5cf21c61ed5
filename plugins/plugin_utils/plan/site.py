"""The changes that would bring a surveyed site to the wanted state."""

from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ..objects import labels_of
from ..site.sources import Sources
from .images import ImagePlan, plan_images, record_images
from .injection import Injection
from .release import ReleasePlan, plan_release
from .runtime import RuntimeChange, plan_runtime, record_runtime
from .survey import GPU_LABEL, Survey
from .values import upstream_version

POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce"


@dataclass(frozen=True)
class Plan:
    kubernetes_version: str
    gpu_nodes: list[str]
    create_namespace: bool
    images: dict[str, ImagePlan]
    runtime: dict[str, RuntimeChange]
    injection: Injection
    labels: dict[str, dict[str, str]]
    release: ReleasePlan
    record: list[Object]


def plan_site(survey: Survey, sources: Sources) -> Plan:
    images = plan_images(survey, sources)
    runtime = plan_runtime(survey)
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
        runtime=runtime,
        injection=survey.injection,
        labels=labels,
        release=plan_release(survey, sources, images),
        record=_record_entries(survey, images, runtime, labels),
    )


def _record_entries(
    survey: Survey, images: dict[str, ImagePlan], runtime: dict[str, RuntimeChange], labels: dict[str, dict[str, str]]
) -> list[Object]:
    node_of = survey.node_of_host
    entries: list[Object] = []
    if survey.cluster.namespace is None:
        entries.append({"kind": "namespace", "name": survey.settings.namespace})
    entries += [*record_runtime(survey, runtime), *record_images(survey, images)]
    entries += [
        {"kind": "toolkit", "node": node_of[host], "path": edit.path, "key": edit.key, "previous": not edit.value}
        for stage in (survey.injection.before_release, survey.injection.after_release)
        for host, edit in stage.items()
    ]
    for node, added in labels.items():
        previous = labels_of(survey.gpu_nodes[node])
        entries += [{"kind": "label", "node": node, "key": key, "previous": previous.get(key)} for key in added]
    return entries
