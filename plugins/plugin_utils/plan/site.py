"""The changes that would bring a surveyed site to the wanted state."""

from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ..objects import label_entry, labels_of
from ..site.sources import Sources
from .handover import Handover, plan_handover, record_handover
from .images import ImagePlan, plan_images, record_images
from .injection import Injection
from .release import ReleasePlan, plan_release
from .runtime import RuntimeChange, plan_runtime, record_runtime
from .selinux import Rule, plan_selinux, record_selinux
from .survey import GPU_LABEL, Survey
from .values import upstream_version

POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce"


@dataclass(frozen=True)
class Plan:
    kubernetes_version: str
    gpu_nodes: list[str]
    namespace: Object | None  # The metadata of one that must be created.
    images: dict[str, ImagePlan]
    runtime: dict[str, RuntimeChange]
    selinux: dict[str, Rule]
    injection: Injection
    handover: Handover
    labels: dict[str, dict[str, str]]
    release: ReleasePlan
    record: list[Object]


def plan_site(survey: Survey, sources: Sources) -> Plan:
    images = plan_images(survey, sources)
    runtime = plan_runtime(survey)
    selinux = plan_selinux(survey)
    handover = plan_handover(survey)
    wanted = survey.selector.get(GPU_LABEL)
    labels = {
        name: {GPU_LABEL: wanted}
        for name, node in survey.gpu_nodes.items()
        if wanted is not None and labels_of(node).get(GPU_LABEL) != wanted
    }
    return Plan(
        kubernetes_version=upstream_version(survey.cluster.version),
        gpu_nodes=list(survey.gpu_nodes),
        namespace=namespace_metadata(survey) if survey.cluster.namespace is None else None,
        images=images,
        runtime=runtime,
        selinux=selinux,
        injection=survey.injection,
        handover=handover,
        labels=labels,
        release=plan_release(survey, sources, images),
        record=_record_entries(survey, images, runtime, handover, labels) + record_selinux(survey, selinux),
    )


def namespace_metadata(survey: Survey) -> Object:
    metadata = {"name": survey.settings.namespace, "labels": {POD_SECURITY_LABEL: "privileged"}}
    # A cluster's default project selector would keep the agent off the GPU nodes.
    return metadata | ({"annotations": {"openshift.io/node-selector": ""}} if survey.is_openshift else {})


def _record_entries(
    survey: Survey,
    images: dict[str, ImagePlan],
    runtime: dict[str, RuntimeChange],
    handover: Handover,
    labels: dict[str, dict[str, str]],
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
    entries += record_handover(survey, handover)
    for node, added in labels.items():
        previous = labels_of(survey.gpu_nodes[node])
        entries += [label_entry(node, key, previous.get(key), value) for key, value in added.items()]
    return entries


def hosts_with_work(survey: Survey, plan: Plan) -> list[str]:
    """Every change to a host is recorded, except a restart."""
    changing = {entry.get("node") for entry in plan.record if entry["kind"] != "label"}
    return [host for host, node in survey.node_of_host.items() if host in plan.runtime or node in changing]
