"""Plans and outcomes, for people."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ....runtime.hami.model.nodes import GpuNode
from ..grouping import grouped
from ..site.sources import PRODUCT, SIMULATOR
from ..text import MOST_NAMED, counted, listed
from .handover import describe_handover
from .images import describe_images
from .runtime import describe_runtime
from .selinux import describe_selinux
from .site import Plan


def describe_plan(plan: Plan, namespace: str) -> list[str]:
    steps = describe_images(plan.images)
    if plan.namespace:
        steps.append(f"create namespace {namespace}")
    steps += describe_runtime(plan.runtime)
    steps += describe_selinux(plan.selinux)
    if hosts := list(plan.injection.before_release):
        steps.append(f"let the NVIDIA toolkit take cards from mounts on {listed(hosts)}")
    steps += describe_handover(plan.handover)
    if plan.labels:
        steps.append(f"label {listed(plan.labels)} as GPU nodes")
    if plan.release.reason:
        steps.append(f"run Helm for release hami, as {plan.release.reason}")
    if hosts := list(plan.injection.after_release):
        steps.append(f"stop the NVIDIA toolkit from giving any pod every card on {listed(hosts)}")
    return steps


def describe_exposures(exposures: Mapping[str, str]) -> list[str]:
    hosts = grouped(exposures, exposures.__getitem__)
    found = "nvidia is the default runtime, so a pod that sets NVIDIA_VISIBLE_DEVICES gets those cards without asking"
    return [f"Exposed: on {listed(names)} {found}; {why}." for why, names in list(hosts.items())[:MOST_NAMED]]


def describe_cards(nodes: Iterable[GpuNode]) -> list[str]:
    return [f"{listed(node.name for node in alike)}: {layout}" for layout, alike in grouped(nodes, _layout_of).items()]


def summarize(plan: Mapping[str, Any], cards: int, layouts: Sequence[str], verdict: str) -> list[str]:
    noun = "simulated card" if SIMULATOR in plan["images"] else "card"
    return [
        f"GPU sharing is ready: {counted(cards, noun)} on {counted(len(plan['gpu_nodes']), 'node')}, "
        f"Kubernetes {plan['kubernetes_version']}.",
        f"Image:   {plan['images'][PRODUCT]['reference']}",
        f"Changed: {'; '.join(plan['steps']) or 'nothing'}",
        *layouts,
        *describe_exposures(plan["injection"]["exposures"]),
        verdict,
    ]


def _layout_of(node: GpuNode) -> str:
    models = Counter(f"{card.model} ({card.memory_mib} MiB)" for card in node.cards)
    return ", ".join(f"{count} x {model}" for model, count in models.items()) or "MIG instances only"
