"""Plans and outcomes, for people."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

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
    hosts: dict[str, list[str]] = {}
    for host, why in exposures.items():
        hosts.setdefault(why, []).append(host)
    found = "nvidia is the default runtime, so a pod that sets NVIDIA_VISIBLE_DEVICES gets those cards without asking"
    return [f"Exposed: on {listed(names)} {found}; {why}." for why, names in list(hosts.items())[:MOST_NAMED]]


def summarize(plan: Mapping[str, Any], nodes: Sequence[Mapping[str, Any]], smoke: Mapping[str, Any]) -> list[str]:
    cards = sum(len(node["cards"]) for node in nodes)
    noun = "simulated card" if SIMULATOR in plan["images"] else "card"
    lines = [
        f"GPU sharing is ready: {counted(cards, noun)} on {counted(len(nodes), 'node')}, "
        f"Kubernetes {plan['kubernetes_version']}.",
        f"Image:   {plan['images'][PRODUCT]['reference']}",
        f"Changed: {'; '.join(plan['steps']) or 'nothing'}",
    ]
    layouts: dict[str, list[str]] = {}
    for node in nodes:
        models = Counter(f"{card['model']} ({card['memory_mib']} MiB)" for card in node["cards"])
        layouts.setdefault(", ".join(f"{count} x {model}" for model, count in models.items()), []).append(node["name"])
    lines += [f"{listed(names)}: {layout or 'MIG instances only'}" for layout, names in layouts.items()]
    return [*lines, *describe_exposures(plan["injection"]["exposures"]), smoke["verdict"]]
