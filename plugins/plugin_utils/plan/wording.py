"""Plans and outcomes, for people."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .site import Plan
from .values import HANDLER

_MOST_NAMED = 6


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def describe_plan(plan: Plan, namespace: str) -> list[str]:
    steps = []
    if plan.image.push:
        steps.append(f"build and push {plan.image.reference}")
    if plan.image.load_onto:
        steps.append(f"build {plan.image.reference} and load it onto {listed(plan.image.load_onto)}")
    if plan.create_namespace:
        steps.append(f"create namespace {namespace}")
    if plan.containerd:
        steps.append(f"give containerd the {HANDLER} handler and restart it on {listed(plan.containerd)}")
    if plan.labels:
        steps.append(f"label {listed(plan.labels)} as GPU nodes")
    if plan.release.reason:
        steps.append(f"run Helm for release hami, as {plan.release.reason}")
    return steps


def summarize(plan: Mapping[str, Any], nodes: Sequence[Mapping[str, Any]], smoke: Mapping[str, Any]) -> list[str]:
    cards = sum(len(node["cards"]) for node in nodes)
    lines = [
        f"GPU sharing is ready: {counted(cards, 'card')} on {counted(len(nodes), 'node')}, "
        f"Kubernetes {plan['kubernetes_version']}.",
        f"Image:   {plan['image']['reference']}",
        f"Changed: {'; '.join(plan['steps']) or 'nothing'}",
    ]
    layouts: dict[str, list[str]] = {}
    for node in nodes:
        models = Counter(f"{card['model']} ({card['memory_mib']} MiB)" for card in node["cards"])
        layouts.setdefault(", ".join(f"{count} x {model}" for model, count in models.items()), []).append(node["name"])
    lines += [f"{listed(names)}: {layout}" for layout, names in layouts.items()]
    return [*lines, smoke["verdict"]]
