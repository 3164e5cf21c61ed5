"""The Helm values that a site calls for, and whether Helm must run."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....runtime.hami.model.objects import annotations_of
from ...module_utils.goals import HANDLER
from ..site.helm import RELEASE, description_of
from ..site.sources import SIMULATOR, Sources
from .handover import operator_selector
from .images import ImagePlan, image_values_of
from .merging import merged
from .selinux import selinux_values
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
    if survey.is_openshift:
        derived |= {"platform": {"openshift": True}}
    derived |= selinux_values(survey)
    if survey.simulates:
        derived = merged(derived, simulation_values(survey, images[SIMULATOR]))
    values = merged(derived, survey.settings.values)
    # HAMi's own values file leaves these null, which must not hide what was found.
    for key in derived["devicePlugin"].keys() & {"nvidiaDriverRoot", "nvidiaHookPath"}:
        values["devicePlugin"][key] = values["devicePlugin"][key] or derived["devicePlugin"][key]
    if release is None:
        reason = "it is not installed"
    elif release.status != "deployed":
        reason = f"its status is {release.status}"
    elif release.values != values:
        reason = "its values change"
    elif not release.description.endswith(description_of(sources.chart_digest)):  # A rollback puts words before it.
        reason = "its chart changes"
    elif cluster.missing_objects:
        reason = f"it has lost {', '.join(cluster.missing_objects)}"
    else:
        reason = ""
    return ReleasePlan(reason, values, release.values if release else {}, sources.chart_digest)


def _agent_values(survey: Survey) -> Values:
    injection, operator, installed = survey.injection, survey.operator, survey.installed_plugin
    kubelet_root = next((host.kubelet_root for host in survey.hosts.values()), operator and operator.kubelet_root)
    pod_resources = f"{(kubelet_root or DEFAULT_KUBELET_ROOT).rstrip('/')}/pod-resources"
    values: Values = {
        "createRuntimeClass": _creates_runtime_class(survey),
        "podResourcesPath": pod_resources if survey.hosts else installed.get("podResourcesPath", pod_resources),
        "runtimeClassName": injection.runtime_class,
        "deviceListStrategy": injection.strategy,
    }
    if injection.uses_cdi and injection.hook_path:
        values["nvidiaHookPath"] = injection.hook_path
    if operator:
        values["nvidiaDriverRoot"] = next(iter(survey.driver_roots.values()), "/")
        values["nvidiaNodeSelector"] = operator_selector(survey)
        values["gpuOperatorToolkitReady"] = {"enabled": operator.owns_toolkit}
    return values


def _creates_runtime_class(survey: Survey) -> bool:
    """Only for a handler that we see to. The Operator makes and removes its own classes."""
    existing = survey.cluster.runtime_classes.get(survey.injection.runtime_class or HANDLER)
    if existing:
        return survey.needs.handler and annotations_of(existing).get("meta.helm.sh/release-name") == RELEASE
    return survey.needs.handler and bool(survey.hosts) and not survey.operator
