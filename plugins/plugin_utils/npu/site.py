"""What `site` checks and labels for the Ascend NPU Operator."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ..checks.finding import Finding
from ..objects import labels_of
from ..site.hosts import Host
from .nodes import HANDLER, LEGACY_ROLE, MASTER_LABEL, PLACEMENT, ROLE, WORKER_LABEL, has_only_legacy_role

DISCOVERY_SELECTOR = "app=npu-feature-discovery"


@dataclass(frozen=True)
class NpuSite:
    hosts: Mapping[str, Host]  # By node.
    with_cdi_spec: frozenset[str]
    nodes: Mapping[str, Object]
    runtime_class: Object | None
    discovery_pods: Sequence[Object]
    namespace: str

    @property
    def discovered(self) -> set[str]:
        return {pod["spec"]["nodeName"] for pod in self.discovery_pods if pod["status"]["phase"] == "Running"}


def check_npus(site: NpuSite) -> Iterator[Finding]:
    """Older releases of the Operator use CDI, and have neither the RuntimeClass nor the handler."""
    if site.runtime_class is None and site.with_cdi_spec >= site.hosts.keys():
        return
    logs = f"See `kubectl -n {site.namespace} logs ds/ascend-runtime-containerd -c inject`."
    if site.runtime_class is None:
        remedy = "Install the NPU Operator with its runtime integration, or empty npu_nodes."
        yield Finding("npu-runtime-class-gone", f"RuntimeClass {HANDLER}", "it does not exist", remedy)
    elif (handler := site.runtime_class["handler"]) != HANDLER:
        remedy = "Delete it, and let the NPU Operator create it again."
        yield Finding("npu-runtime-class-gone", f"RuntimeClass {HANDLER}", f"it names the handler {handler}", remedy)
    for node, host in site.hosts.items():
        if host.runtime_problem:
            yield Finding("runtime-unusable", node, host.runtime_problem, "Start the kubelet and containerd.")
        elif HANDLER not in host.handlers:
            yield Finding("npu-handler-missing", node, f"the running containerd has no {HANDLER} handler", logs)
        elif "ascend" not in (binary := host.handlers[HANDLER]).lower():
            yield Finding("npu-handler-missing", node, f"the {HANDLER} handler runs {binary or 'runc'}", logs)


def plan_labels(site: NpuSite) -> dict[str, dict[str, str]]:
    """Only where no discovery pod runs: one that does would overwrite them."""
    planned = {}
    for name in sorted(site.nodes.keys() - site.discovered):
        labels = labels_of(site.nodes[name])
        wanted = [MASTER_LABEL] * (ROLE in labels or LEGACY_ROLE in labels) + [WORKER_LABEL] * (name in site.hosts)
        if missing := {key: PLACEMENT[key] for key in wanted if labels.get(key) != PLACEMENT[key]}:
            planned[name] = missing
    return planned


def warnings(site: NpuSite) -> Iterator[str]:
    for name in sorted(site.discovered & site.nodes.keys()):
        if has_only_legacy_role(site.nodes[name]):
            yield f"NPU discovery takes {name} for a worker. Run `kubectl label node {name} {ROLE}=`."
