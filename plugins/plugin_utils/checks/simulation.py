"""Whether GPUs can be simulated as asked."""

import re
from collections.abc import Iterator

from ....runtime.simulator.host.setup import Setup
from ..plan.survey import Survey
from ..text import listed
from .finding import Finding

_WITHOUT_NRI = r"docker://.*|containerd://1\.[0-6]\..*"


def check_simulation(survey: Survey) -> Iterator[Finding]:
    settings = survey.settings
    if survey.simulates:
        yield from _check_variables(survey)
        yield from _check_nodes(survey)
    elif settings.simulate:
        yield Finding(
            "simulation-off", "hami_simulate", "hami_values sets mockDevicePlugin.enabled to false", "Drop one of them."
        )
    else:
        for name in ("simulate_cards", "simulate_nodes", "simulate_image"):
            if getattr(settings, name):
                yield Finding("simulation-off", f"hami_{name}", "nothing is simulated", "Set hami_simulate too.")


def _check_variables(survey: Survey) -> Iterator[Finding]:
    settings, values, nodes = survey.settings, survey.simulator_values, survey.cluster.nodes
    by_node = values.get("nodeCards", {})
    choices = {f"mockDevicePlugin.nodeCards.{node}": cards for node, cards in by_node.items()}
    choices["hami_simulate_cards" if settings.simulate_cards else "mockDevicePlugin.cards"] = values.get("cards", [])
    for subject, cards in choices.items():
        try:
            Setup("", ",".join(cards)).make_cards()
        except ValueError as error:
            yield Finding("cards-invalid", subject, str(error), "See docs/simulating.md.")
    for subject, names in (("hami_simulate_nodes", settings.simulate_nodes), ("mockDevicePlugin.nodeCards", by_node)):
        if unknown := [name for name in names if name not in nodes]:
            yield Finding("node-unknown", subject, f"there is no node {listed(unknown)}", f"Use {listed(nodes)}.")
    if settings.image and not (settings.simulate_image or settings.image_registry):
        yield Finding(
            "image-undeliverable",
            "hami_image",
            "it does not hold the simulator, and there is no registry to push the simulator's image to",
            "Set hami_simulate_image or hami_image_registry.",
        )
    if values.get("image", {}).get("repository", "").endswith("projecthami/mock-device-plugin"):
        yield Finding(
            "image-foreign", "mockDevicePlugin.image", "it is HAMi's mock plugin, not our simulator", "Leave it out."
        )


def _check_nodes(survey: Survey) -> Iterator[Finding]:
    hosts = {node: survey.hosts[host] for host, node in survey.node_of_host.items()}
    for name, node in survey.gpu_nodes.items():
        driver_file = name in hosts and hosts[name].driver_file
        if driver_file or survey.has_real_gpus(node):
            yield Finding(
                "real-driver",
                name,
                f"the node has a real NVIDIA driver ({driver_file})" if driver_file else "the node has real GPUs",
                "Simulate on other nodes: take it out of gpu_nodes and hami_simulate_nodes, and remove its GPU label.",
            )
        runtime = node["status"]["nodeInfo"].get("containerRuntimeVersion", "")
        if name not in hosts and re.fullmatch(_WITHOUT_NRI, runtime):
            yield Finding("nri-missing", name, f"{runtime} has no NRI", "Use containerd 1.7 or later.")
