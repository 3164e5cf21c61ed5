"""Whether a cluster that runs HAMi uses anything that we lack."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ....runtime.hami.model.cards import REGISTER_ANNOTATION, Card, decode_cards
from ....runtime.hami.model.node_config import NodeConfig, config_for
from ....runtime.hami.model.objects import Object, annotations_of
from ....runtime.hami.model.pods import Pod, read_pod
from ..checks.finding import Finding
from ..plan.survey import Survey
from ..text import listed
from .hami_release import Hami

_VERSIONS = re.compile(r"v?2\.(7|8|9|10)\.")
_REGISTER = re.compile(r"hami\.io/node-(?:register-(.+)|(.+)-register)")
# Through 2.7: id, slots, memory, cores, type, NUMA node, health, index, mode.
_OLD_CARD = re.compile(r"([^,:]+),(\d+),(\d+),\d+,([^,]*),-?\d+,\w+,(\d+),([\w-]+):")
_KEEP_HAMI = "Stop using it, or keep HAMi on this cluster."


def check_hami(hami: Hami, survey: Survey) -> Iterator[Finding]:
    release, subject = hami.release, f"HAMi's release {hami.namespace}/{hami.name}"
    if not _VERSIONS.match(release.app_version):
        found = f"it is version {release.app_version}"
        yield Finding("hami-version", subject, found, "Only 2.7 to 2.10 can be migrated; bring it to one of them.")
    if release.status != "deployed":
        yield Finding("hami-busy", subject, f"it is {release.status}", "Finish or roll back that Helm operation.")
    for key, why in hami.split.refused.items():
        yield Finding("hami-value", subject, f"it sets {key}: {why.rstrip('.')}", "Change it in HAMi first.")
    for name, node in survey.cluster.nodes.items():
        yield from _check_node(survey, name, node)
    for name, items in survey.gpu_pods.items():
        cards = hamis_cards(survey.cluster.nodes[name]) if name in survey.cluster.nodes else ()
        yield from _check_pods([read_pod(item, survey.words) for item in items], cards)


def hamis_cards(node: Object) -> tuple[Card, ...]:
    text = annotations_of(node).get(REGISTER_ANNOTATION, "")
    with suppress(ValueError):
        return decode_cards(text)
    return tuple(
        Card(uuid, int(index), model, int(memory), int(slots), mode=mode)
        for uuid, slots, memory, model, index, mode in _OLD_CARD.findall(text)
    )


def _check_node(survey: Survey, name: str, node: Object) -> Iterator[Finding]:
    for key in annotations_of(node):
        if key != REGISTER_ANNOTATION and (vendor := _REGISTER.fullmatch(key)):
            found = f"HAMi shares its {vendor[1] or vendor[2]} devices, and we share only NVIDIA's"
            yield Finding("hami-vendor", name, found, _KEEP_HAMI)
    cards = hamis_cards(node)
    for mode in sorted({card.mode for card in cards} - {"hami-core", ""}):
        yield Finding("hami-mode", name, f"its cards are in {mode} mode, which we lack", _KEEP_HAMI)
    if cards and survey.gpu_pods_on(name):
        plugin = survey.plugin_values
        text = plugin.get("nodeConfiguration", {}).get("config", "")
        with suppress(ValueError):  # Preflight reports a malformed configuration.
            ours = config_for(name, text, NodeConfig(plugin["deviceSplitCount"])).split_count
            if ours < (theirs := max(card.slots for card in cards)):
                found = f"its running pods hold device ids of {theirs} slots a card, and we would offer {ours}"
                remedy = f"Set devicePlugin.deviceSplitCount, or the node's devicesplitcount, to {theirs}."
                yield Finding("hami-slots", name, found, remedy)


def _check_pods(pods: list[Pod], cards: tuple[Card, ...]) -> Iterator[Finding]:
    """The pods of one node, or those that have none yet."""
    uuids, by_card = {card.uuid for card in cards}, dict[str, list[tuple[int, Pod]]]()
    for pod in pods:
        parts = [part for slices in pod.slices.values() for part in slices]
        if pod.problem:
            yield Finding("hami-pod", f"pod {pod}", pod.problem, "Our webhook would refuse its replacement.")
        elif cards and pod.requests and not (parts and all(part.uuid in uuids for part in parts)):
            found = "no annotation of HAMi's says which of its node's cards it holds, so it cannot be counted"
            yield Finding("hami-pod-uncounted", f"pod {pod}", found, "Stop it, and start it after the migration.")
        for request in pod.requests:
            for part in pod.slices.get(request.container, ()):
                by_card.setdefault(part.uuid, []).append((request.priority, pod))
    for uuid, tenants in by_card.items():
        first = min(priority for priority, _ in tenants)
        if lower := sorted({str(pod) for priority, pod in tenants if priority > first}):
            found = (
                f"HAMi's monitor can pause {listed(lower)} for a pod of higher priority, and only it can resume them"
            )
            yield Finding("hami-priority", f"card {uuid}", found, "Stop them, and start them after the migration.")
