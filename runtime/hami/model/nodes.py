"""What we need to remember of a node."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from .cards import REGISTER_ANNOTATION, Card, decode_cards
from .host_resources import HostResources, read_host_resources
from .objects import Object, annotations_of, compact_json
from .overuse import OVERUSE_ANNOTATION, OveruseReport, decode_report
from .preferences import split_list
from .quantity import parse_quantity
from .vocabulary import MIG_PREFIX, STANDARD, Vocabulary

CORDON_ANNOTATION = "hami.io/device-cordon"
LINKS_ANNOTATION = "hami.io/node-nvidia-score"
_BEST_LINK = 1 << 20
_OLD_KUBELET = re.compile(r"v1\.(2\d|30|31)\.")

Links = Mapping[tuple[str, str], int]
"""How well two cards are connected, by their UUIDs. Higher is better."""


@dataclass(frozen=True, slots=True)
class GpuNode:
    name: str
    cards: tuple[Card, ...] = ()
    allocatable: int = 0
    host: HostResources = field(default_factory=HostResources)
    cordoned_cards: tuple[str, ...] = ()
    links_text: str = ""  # Decoded only for the pods that care.
    has_old_kubelet: bool = False  # It rejects an init container that names a resource which the node lacks.
    has_mig: bool = False
    is_discouraged: bool = False  # By a PreferNoSchedule taint.
    overuse: OveruseReport | None = None

    @property
    def has_other_plugin(self) -> bool:
        """Our agent registers its cards before it offers them, so GPUs with no cards come from another plugin."""
        return self.allocatable > 0 and not self.cards

    @property
    def offers_its_cards(self) -> bool:
        return 0 < self.allocatable == sum(card.slots for card in self.cards if card.healthy)

    @property
    def offers_only_mig(self) -> bool:
        return self.has_mig and not self.cards and not self.allocatable

    def links(self) -> tuple[Links, bool]:
        """Also whether some pair's two cards disagree. Such a pair counts as not connected."""
        try:
            entries = json.loads(self.links_text)
            told = {
                (entry["uuid"], other): min(max(int(score), 0), _BEST_LINK)
                for entry in entries
                for other, score in entry["score"].items()
            }
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            return {}, False
        agreed = {pair: score for pair, score in told.items() if told.get(pair[::-1]) == score}
        return agreed, len(agreed) < len(told)


def encode_links(links: Links) -> str:
    scores: dict[str, dict[str, int]] = {}
    for (one, other), score in links.items():
        scores.setdefault(one, {})[other] = score
    return compact_json([{"uuid": uuid, "score": score} for uuid, score in scores.items()])


def read_node(node: Object, words: Vocabulary = STANDARD) -> GpuNode:
    name, annotations = node["metadata"]["name"], annotations_of(node)
    try:
        cards = decode_cards(annotations.get(REGISTER_ANNOTATION, "[]"))
    except ValueError:
        return GpuNode(name)
    allocatable = node.get("status", {}).get("allocatable", {})
    return GpuNode(
        name=name,
        cards=cards,
        allocatable=int(parse_quantity(allocatable.get(words.count, 0))),
        host=read_host_resources(allocatable),
        cordoned_cards=split_list(annotations.get(CORDON_ANNOTATION, "")),
        links_text=annotations.get(LINKS_ANNOTATION, ""),
        has_old_kubelet=bool(_OLD_KUBELET.match(node.get("status", {}).get("nodeInfo", {}).get("kubeletVersion", ""))),
        has_mig=any(name.startswith(MIG_PREFIX) and count != "0" for name, count in allocatable.items()),
        is_discouraged=any(taint["effect"] == "PreferNoSchedule" for taint in node.get("spec", {}).get("taints") or ()),
        overuse=decode_report(annotations.get(OVERUSE_ANNOTATION, "")),
    )
