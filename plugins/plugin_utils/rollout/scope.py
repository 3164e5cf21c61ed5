"""Which nodes each kind of change applies to, and which of them still need it."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ....runtime.hami.model.objects import Object, annotations_of
from ...module_utils.goals import DEFAULT
from ..errors import SiteError
from ..npu.nodes import is_npu_node
from ..plan.runtime import RuntimeChange
from ..text import listed
from . import gpu_operator, npu_operator
from .inventory import Inventory
from .options import GPU_OPERATOR, RUNTIME, Options
from .state import is_held


@dataclass(frozen=True)
class Scope:
    name: str
    nodes: list[str]
    due: Collection[str] | None = None  # None where only the rollout's own state can tell.
    optional: list[str] = field(default_factory=list)  # Taken only if the user names them.
    must_reboot: Collection[str] = ()


def runtime_scope(nodes: Mapping[str, Object], inventory: Inventory, changes: Mapping[str, RuntimeChange]) -> Scope:
    due = [node for host, node in inventory.gpu.items() if host in changes or host in inventory.unreachable]
    switched = (inventory.gpu[host] for host, change in changes.items() if DEFAULT in change.goals)
    # With a new default runtime, CRI-O cannot stop the DaemonSets' pods that it started with the old one.
    on_crio = [
        name for name in switched if nodes[name]["status"]["nodeInfo"]["containerRuntimeVersion"].startswith("cri-o")
    ]
    return Scope(RUNTIME, list(inventory.gpu.values()), due, must_reboot=on_crio)


def tasks_scope(inventory: Inventory, options: Options) -> Scope:
    path = Path(options.rollout_tasks)
    name = f"{path.stem}-{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}"
    gpu, npu = list(inventory.gpu.values()), list(inventory.npu.values())
    # Tasks written for one vendor's driver must not reach the other's nodes unasked.
    return Scope(name, gpu or npu, optional=npu)


def gpu_operator_scope(nodes: Mapping[str, Object]) -> Scope:
    states = {name: state for name, node in nodes.items() if (state := gpu_operator.upgrade_state(node))}
    if not states:
        raise SiteError(
            f"No node has the label {gpu_operator.STATE_LABEL}, so the GPU Operator upgrades no driver here. It needs "
            f"driver.upgradePolicy.autoUpgrade; first label the nodes {gpu_operator.HOLD_LABEL}=true, or it begins."
        )
    return Scope(GPU_OPERATOR, list(states), [name for name, state in states.items() if state != gpu_operator.DONE])


def npu_operator_scope(
    nodes: Mapping[str, Object], inventory: Inventory, policy: Object | None, options: Options
) -> Scope:
    driver = (policy or {}).get("spec", {}).get("driver") or {}
    if (driver.get("upgradePolicy") or {}).get("autoUpgrade"):
        raise SiteError(
            "NPUClusterPolicy cluster has spec.driver.upgradePolicy.autoUpgrade on, so the Operator reboots nodes "
            "without waiting for a drain. Turn it off."
        )
    if not (driver.get("version") or options.rollout_name):
        raise SiteError("No NPUClusterPolicy cluster gives a spec.driver.version. Name it in hami_rollout_name.")
    approved = [name for name, node in nodes.items() if annotations_of(node).get(npu_operator.APPROVAL) == "true"]
    if undrained := [name for name in approved if not is_held(nodes[name])]:
        raise SiteError(
            f"The reboot of {listed(undrained)} is already approved, with no drain. Withdraw that with "
            f"`kubectl annotate node {' '.join(undrained)} {npu_operator.APPROVAL}-`."
        )
    names = list(inventory.npu.values()) or [name for name, node in nodes.items() if is_npu_node(node)]
    return Scope(f"npu-driver-{driver.get('version')}", names)
