"""The Helm values that a site calls for, and whether Helm must run."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....runtime.hami.model.objects import annotations_of
from ..site.helm import RELEASE, description_of
from ..site.sources import SIMULATOR, Sources
from .images import ImagePlan, image_values_of
from .merging import merged
from .simulation import simulation_values
from .survey import Survey
from .values import DEFAULT_KUBELET_ROOT, Values


@dataclass(frozen=True)
class ReleasePlan:
    reason: str  # Why Helm must run; empty when it need not.
    values: Values
    installed_values: Values
    chart_digest: str


def plan_release(survey: Survey, sources: Sources, images: Mapping[str, ImagePlan]) -> ReleasePlan:
    cluster, release = survey.cluster, survey.cluster.release
    derived = merged(image_values_of(survey, images), {"devicePlugin": _agent_values(survey)})
    if survey.simulates:
        derived = merged(derived, simulation_values(survey, images[SIMULATOR]))
    values = merged(derived, survey.settings.values)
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


def _agent_values(survey: Survey) -> Values:
    class_name = survey.runtime_class_name
    existing = survey.cluster.runtime_classes.get(class_name)
    is_ours = existing is not None and annotations_of(existing).get("meta.helm.sh/release-name") == RELEASE
    kubelet_root = next((host.kubelet_root for host in survey.hosts.values()), DEFAULT_KUBELET_ROOT)
    values: Values = {
        "createRuntimeClass": bool(class_name) and (existing is None or is_ours),
        "podResourcesPath": f"{kubelet_root.rstrip('/')}/pod-resources",
        "runtimeClassName": class_name,
        "deviceListStrategy": survey.injection.strategy,
    }
    if survey.injection.uses_cdi and survey.toolkits:
        values["nvidiaHookPath"] = next(iter(survey.toolkits.values())).ctk
    return values
