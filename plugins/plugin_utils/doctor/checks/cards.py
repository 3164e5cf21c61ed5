"""Whether NVML, the agent, the kubelet and the grants agree about each node's cards."""

import json
from collections.abc import Iterator
from contextlib import suppress

from .....runtime.hami.model.node_config import NodeConfig, config_for, read_node_entries
from .....runtime.hami.model.nodes import GpuNode
from .....runtime.hami.placement.usage import IDLE, Usage, capacity_of, card_charges
from ...checks.finding import Finding
from ...text import listed
from ..catalogue import finding
from ..parts import Part
from ..snapshot import Snapshot


def check_cards(snapshot: Snapshot) -> Iterator[Finding]:
    if not snapshot.is_installed:
        return
    configs = _configs(snapshot)
    for name in snapshot.nodes_with_ready(Part.AGENT):
        for kind, found in _disagreements(snapshot, snapshot.nodes[name], configs.get(name)):
            yield finding(kind, name, found, namespace=snapshot.namespace)
    yield from _check_grants(snapshot)


def _disagreements(snapshot: Snapshot, node: GpuNode, config: NodeConfig | None) -> Iterator[tuple[str, str]]:
    if unhealthy := [card.uuid for card in node.cards if not card.healthy]:
        told = (line for line in reversed(snapshot.warnings.get(f"Node {node.name}", ())) if unhealthy[0] in line)
        yield "card-unhealthy", next(told, f"the agent has withdrawn {listed(unhealthy)}")
    slots = sum(card.slots for card in node.cards if card.healthy)
    if not (node.cards or node.has_mig):
        yield "cards-unregistered", "the agent is ready, and the node's registration is missing or unreadable"
    elif node.allocatable != slots:
        yield "allocatable-differs", f"the kubelet offers {node.allocatable}, and the healthy cards have {slots} slots"
    if config and (other := {card.slots for card in node.cards} - {config.split_count}):
        yield "split-differs", f"its cards have {other.pop()} slots, and the release asks for {config.split_count}"
    facts = snapshot.facts_of_node.get(node.name)
    if facts and facts.cards and node.cards and not snapshot.survey.simulates:
        registered = {card.uuid for card in node.cards}
        shows_all = config and not (config.hidden_uuids or config.hidden_indexes or node.has_mig)
        if gone := sorted(registered - set(facts.cards)):
            yield "cards-differ", f"the scheduler is offered {listed(gone)}, which nvidia-smi does not list"
        elif shows_all and (idle := sorted(set(facts.cards) - registered)):
            yield "card-unoffered", f"nvidia-smi lists {listed(idle)}, which the agent does not offer"


def _configs(snapshot: Snapshot) -> dict[str, NodeConfig]:
    """None are known when they are in a ConfigMap of the user's, or invalid, which preflight reports."""
    plugin = snapshot.values["devicePlugin"]
    site, given = NodeConfig(plugin["deviceSplitCount"]), plugin["nodeConfiguration"]
    if not given.get("externalConfigName"):
        with suppress(ValueError):
            # Each node gets only its own entry to parse, or the work would grow with the square of the nodes.
            entries = read_node_entries(given.get("config", ""))
            own = {name: json.dumps({"nodeconfig": [entry]}) for name, entry in entries.items()}
            return {name: config_for(name, own.get(name, ""), site) for name in snapshot.nodes}
    return {}


def _check_grants(snapshot: Snapshot) -> Iterator[Finding]:
    used: dict[tuple[str, str], Usage] = {}
    tenants: dict[tuple[str, str], list[str]] = {}
    for _, pod in snapshot.workloads:
        for uuid, charge in () if pod.finished else card_charges(pod, pod.slices).items():
            used[pod.node, uuid] = used.get((pod.node, uuid), IDLE).plus(charge)
            tenants.setdefault((pod.node, uuid), []).append(str(pod))
    for node in snapshot.nodes.values():
        for card in node.cards:
            if (usage := used.get((node.name, card.uuid), IDLE)).exceeds(capacity_of(card)):
                found = (
                    f"{card.uuid} offers {card.slots} slots, {card.memory_mib} MiB and {card.cores} cores; "
                    f"{listed(tenants[node.name, card.uuid])} hold {usage.slots}, {usage.memory_mib} and {usage.cores}"
                )
                yield finding("card-overcommitted", node.name, found)
