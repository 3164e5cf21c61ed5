"""The order of one run's nodes, and the ones that it passes over."""

import secrets
from collections.abc import Mapping, Sequence

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..grouping import grouped
from ..objects import labels_of
from ..text import listed
from .gate import telling
from .inventory import Inventory
from .options import NPU_OPERATOR, Options
from .outlook import Census
from .plan import SKIPPED, Plan, Target
from .scope import Scope
from .state import DONE, PAUSE_LABEL, State, is_held, read_states
from .tenancy import holds_accelerators

_MOST_PODS = 2000  # That are listed anew for each batch, to say where its pods fit.


def make_plan(
    scope: Scope,
    inventory: Inventory,
    census: Census,
    window_end: float | None,
    undo: Sequence[Object] = (),
) -> Plan:
    options, nodes, states = census.work.options, census.nodes, read_states(census.nodes.values())
    npu_nodes, undo_of = set(inventory.npu.values()), grouped(undo, lambda entry: entry["node"])
    host_of = {node: host for host, node in {**inventory.gpu, **inventory.npu}.items()}
    is_npu_change = options.change == NPU_OPERATOR
    batch_size = 1 if is_npu_change else options.rollout_batch_size
    plan = Plan(options.rollout_name or scope.name, secrets.token_hex(4), window_end, batch_size)
    ours = {name: state for name, state in states.items() if state.name == plan.name}

    def urgency(name: str) -> tuple[bool, int]:
        """Nodes that are out of service come first. The canary is otherwise the one with the fewest pods to move."""
        load = 0 if options.rollout_nodes else sum(map(holds_accelerators, census.pods_on(name)))
        return not (name in nodes and is_held(nodes[name])), load

    for name in sorted(_chosen(scope, host_of, options), key=urgency):
        if not _is_due(name, scope, nodes.get(name), ours.get(name)):
            plan.done.append(name)
        elif (obstacle := census.obstacle(name)) and not obstacle.may_pass:
            plan.passed_over[name] = (obstacle.result, obstacle.why)
        elif options.uses_ssh and host_of[name] in inventory.unreachable:
            plan.passed_over[name] = (SKIPPED, "Ansible could not look at it")
        else:
            host = host_of[name] if options.uses_ssh else f"node/{name}"
            is_npu = is_npu_change or name in npu_nodes
            has_driver = inventory.has_host_drivers and not is_npu
            plan.targets.append(Target(name, host, is_npu, has_driver, undo_of[name], name in scope.must_reboot))
    # Two of them down at once can cost etcd its quorum.
    if sum(_is_control_plane(nodes[target.node]) for target in plan.targets) > 1:
        plan.batch_size = 1
    plan.watched, plan.is_large = telling(plan, states), bool(plan.targets) and len(census.pods) > _MOST_PODS
    return plan


def _is_control_plane(node: Object) -> bool:
    return any(f"node-role.kubernetes.io/{role}" in labels_of(node) for role in ("control-plane", "master", "etcd"))


def _chosen(scope: Scope, host_of: Mapping[str, str], options: Options) -> list[str]:
    known = dict.fromkeys([*scope.nodes, *scope.optional])
    if not known:
        raise SiteError(f"There is no node for the change {options.change}. List them in gpu_nodes or npu_nodes.")
    node_of = {host: node for node, host in host_of.items()}
    wanted = [name if name in known else node_of.get(name, name) for name in options.rollout_nodes]
    if unknown := [name for name in wanted if name not in known]:
        raise SiteError(
            f"hami_rollout_nodes names {listed(map(repr, unknown))}, but the nodes for this change are {listed(known)}."
        )
    return list(dict.fromkeys(wanted or scope.nodes))


def _is_due(name: str, scope: Scope, node: Object | None, state: State | None) -> bool:
    if node and state and (is_held(node) or PAUSE_LABEL in labels_of(node)):
        return True
    return name in scope.due if scope.due is not None else not (state and state.stage == DONE)
