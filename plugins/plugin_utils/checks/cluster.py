"""Whether the cluster as a whole can take the release."""

import re
from collections.abc import Iterator
from functools import reduce

from ...module_utils.goals import HANDLER
from ..objects import labels_of
from ..plan.site import POD_SECURITY_LABEL
from ..plan.survey import Survey
from ..site.helm import CHART_NAME, RELEASE
from .finding import Finding
from .variables import check_namespace_name

OLDEST_KUBERNETES = (1, 30)
_NEEDS = {
    "prometheus.enabled": ("monitoring.coreos.com", "the Prometheus Operator"),
    "scheduler.certManager.enabled": ("cert-manager.io", "cert-manager"),
    "platform.openshift": ("security.openshift.io", "on OpenShift"),
}
_REGISTRY = r"(localhost|[\w-]+(\.[\w-]+)+|[\w-]+(?=:))(:\d+)?(/[a-z0-9._-]+)*/?"


def check_cluster(survey: Survey) -> Iterator[Finding]:
    cluster = survey.cluster
    if tuple(map(int, re.findall(r"\d+", cluster.version)[:2])) < OLDEST_KUBERNETES:
        yield Finding(
            "kubernetes-old", "cluster", f"it runs Kubernetes {cluster.version}", "Upgrade it to 1.30 or later."
        )
    if not survey.selector:
        yield Finding(
            "selector-empty",
            "hami_values",
            "devicePlugin.nvidiaNodeSelector is empty, so the agent would run on every node",
            "Name a label that only the GPU nodes have.",
        )
    yield from _check_operators(survey)
    yield from _check_namespace(survey)
    yield from _check_release(survey)
    unreachable = list(_check_reach(survey))
    yield from unreachable or _check_runtime_class(survey)


def _check_operators(survey: Survey) -> Iterator[Finding]:
    for switch, (group, operator) in _NEEDS.items():
        *tables, key = switch.split(".")
        is_on = reduce(lambda values, table: values.get(table) or {}, tables, survey.settings.values).get(key)
        if is_on and group not in survey.cluster.api_groups:
            found = f"{switch} is set, but the cluster has no {group} API"
            yield Finding("operator-missing", "hami_values", found, f"Install {operator}, or leave it out.")


def _check_namespace(survey: Survey) -> Iterator[Finding]:
    name, namespace = survey.settings.namespace, survey.cluster.namespace
    yield from check_namespace_name(name)
    if namespace and (level := labels_of(namespace).get(POD_SECURITY_LABEL, "privileged")) != "privileged":
        yield Finding(
            "namespace-restricted",
            f"namespace {name}",
            f"it enforces the {level} Pod Security level, and the agent is privileged",
            "Choose another hami_namespace.",
        )


def _check_release(survey: Survey) -> Iterator[Finding]:
    namespace, release = survey.settings.namespace, survey.cluster.release
    subject = f"Helm release {namespace}/{RELEASE}"
    owner = survey.cluster.webhook_owner("an unknown namespace")
    if release and release.chart != CHART_NAME:
        remedy = "If that is Project HAMi's, hami.gpu.upgrade migrates it in place; otherwise uninstall it first."
        yield Finding("release-foreign", subject, f"it is of chart {release.chart}, not ours", remedy)
    elif release and release.status.startswith(("pending", "uninstalling")):
        yield Finding(
            "release-busy",
            subject,
            f"it is {release.status}",
            f"If no other run is under way: kubectl delete secret -n {namespace} -l owner=helm,status={release.status}",
        )
    elif owner and owner != namespace:
        yield Finding(
            "release-elsewhere",
            "cluster",
            f"GPU sharing is already installed in {owner}",
            "Set hami_namespace to that. If it is Project HAMi, then run hami.gpu.upgrade.",
        )


def _check_reach(survey: Survey) -> Iterator[Finding]:
    registry = survey.settings.image_registry
    if registry and not re.fullmatch(_REGISTRY, registry):
        yield Finding(
            "registry-invalid",
            "hami_image_registry",
            f"{registry!r} is not a registry and path",
            "Write it like registry.example.com/platform, with no scheme and no tag.",
        )
    if survey.hosts:
        return
    if not survey.gpu_nodes and survey.simulates:
        yield Finding(
            "no-gpu-nodes",
            "cluster",
            "no Ready Linux node is free of GPUs and of taints that the agent does not tolerate",
            "Name nodes in hami_simulate_nodes, and their taints in devicePlugin.tolerations in hami_values.",
        )
    elif not survey.gpu_nodes:
        selector = ",".join(f"{key}={value}" for key, value in survey.selector.items())
        yield Finding(
            "no-gpu-nodes",
            "inventory",
            f"the group gpu_nodes is empty and no Ready node has the label {selector}",
            "Pass your inventory with -i, label the GPU nodes, or set hami_simulate for simulated GPUs.",
        )
    elif survey.side_loads:
        yield Finding(
            "image-undeliverable",
            "inventory",
            "gpu_nodes is empty and there is no registry, so the image cannot reach the nodes",
            "Set hami_image_registry or hami_image, or list the nodes in gpu_nodes.",
        )


def _check_runtime_class(survey: Survey) -> Iterator[Finding]:
    name = survey.injection.runtime_class
    existing = survey.cluster.runtime_classes.get(name)
    is_configured_by_us = bool(survey.hosts) and survey.needs.handler
    if existing and is_configured_by_us:
        handler = existing["handler"]
        if handler != HANDLER and any(handler not in host.handlers for host in survey.hosts.values()):
            yield Finding(
                "runtime-class-wrong",
                f"RuntimeClass {name}",
                f"it names the handler {handler}, which some GPU nodes lack",
                "Set devicePlugin.runtimeClassName in hami_values to another name.",
            )
    elif name and not existing and survey.operator:
        found = f"there is no RuntimeClass {name}" + (", as the Operator's NRI plugin is on" * survey.operator.nri)
        remedy = "Leave devicePlugin.runtimeClassName out of hami_values, and let the GPU Operator become ready."
        yield Finding("runtime-class-missing", "cluster", found, remedy)
    elif name and not existing and not is_configured_by_us:
        yield Finding(
            "runtime-class-missing",
            "cluster",
            f"there is no RuntimeClass {name}, and the nodes' runtime cannot be configured from here",
            "Install the GPU Operator, list the nodes in gpu_nodes, or configure their runtime and create the class.",
        )
