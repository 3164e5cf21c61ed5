"""Which node each inventory host is."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..errors import SiteError
from ..node_rules import why_closed
from ..plan.survey import Survey
from ..site.hosts import Host, read_host
from ..text import listed


@dataclass(frozen=True)
class Inventory:
    """The node of each host. For an unreachable one, that is its own name."""

    gpu: Mapping[str, str]
    npu: Mapping[str, str]
    unreachable: Collection[str] = ()
    has_host_drivers: bool = True  # Not where a pod brings NVIDIA's driver, or a simulated one.


def hosts_of(group: str, variables: Mapping[str, Any]) -> dict[str, Host | None]:
    looks = {name: variables["hostvars"][name].get("__hami_node", {}) for name in variables["groups"].get(group, ())}
    return {name: read_host(look["snapshot"]) if "snapshot" in look else None for name, look in looks.items()}


def match_hosts(survey: Survey, gpu: Mapping[str, Host | None], npu: Mapping[str, Host | None]) -> Inventory:
    if both := sorted(gpu.keys() & npu.keys()):
        raise SiteError(f"{listed(both)} must be in only one of gpu_nodes and npu_nodes.")
    seen = {name: host for name, host in {**gpu, **npu}.items() if host}
    matched = replace(survey, hosts=seen).node_of_host
    nodes, names = survey.cluster.nodes, dict(matched)
    for name in seen.keys() - matched.keys():
        # A kubelet that is down has not reported its host's new boot id.
        closed = (one for one in (name, seen[name].hostname) if one in nodes and why_closed(nodes[one]))
        if not (node := next(closed, "")):
            raise SiteError(
                f"No node of the cluster has the boot id of {name}. Point hami_kubeconfig at its cluster, "
                "start its kubelet, or take it out of the inventory."
            )
        names[name] = node
    gpu_nodes, npu_nodes = ({name: names.get(name, name) for name in group} for group in (gpu, npu))
    release = survey.cluster.release
    simulates = survey.simulates or bool(release and (release.values.get("mockDevicePlugin") or {}).get("enabled"))
    return Inventory(
        gpu_nodes, npu_nodes, {*gpu, *npu} - matched.keys(), not (simulates or survey.operator_owns_driver)
    )
