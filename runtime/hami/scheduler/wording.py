"""What a pod's events say about its placement. The forms are HAMi's."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..model.pods import Pod
from ..model.quotas import UNLIMITED
from ..model.reasons import Reason
from ..model.vocabulary import Vocabulary
from ..placement.explain import nearest_offer
from ..placement.fit import Fit
from ..placement.quotas import Quotas

_MOST_NAMED = 5


def found_node(node: str, candidates: int, fitting: int, score: float) -> str:
    return f"find fit node({node}), {candidates - fitting} nodes not fit, {fitting} nodes fit({node}:{score:.2f})"


def found_no_node(pod: Pod, reasons: Mapping[str, str], fit: Fit, quotas: Quotas, words: Vocabulary) -> str:
    by_text: dict[str, list[str]] = {}
    for node, text in reasons.items():
        by_text.setdefault(text, []).append(node)
    by_reason: dict[str, list[str]] = {}
    for text, nodes in by_text.items():
        for reason in re.sub(r"\d+/\d+ ", "", text).split(", "):
            by_reason.setdefault(reason, []).extend(nodes)
    tally = ", ".join(f"{len(nodes)} nodes {reason}({_some(nodes)})" for reason, nodes in sorted(by_reason.items()))
    sentences = [f"no available node, {len(reasons)} nodes do not meet: {tally}", _offer(fit, words)]
    if Reason.OVER_QUOTA in by_reason:
        sentences += _quotas_left(pod, quotas, words)
    return ". ".join(sentences) + "."


def _some(nodes: Sequence[str]) -> str:
    return ",".join(sorted(nodes)[:_MOST_NAMED]) + (",..." if len(nodes) > _MOST_NAMED else "")


def _offer(fit: Fit, words: Vocabulary) -> str:
    request, offer = nearest_offer(fit)
    memory = f"{request.memory_mib} MiB" if request.memory_mib else f"{request.memory_percentage}% of the memory"
    asked = f"Container {request.container} needs {request.count} x {memory} and {request.cores} cores"
    if offer is None or offer.memory_mib < words.memory_factor:
        return f"{asked}; no card that it may use has any room"
    amounts = {
        words.count: offer.count,
        words.memory: offer.memory_mib // words.memory_factor,
        words.cores: offer.cores,
    }
    largest = ", ".join(f"{name}: {amount}" for name, amount in amounts.items())
    return f"{asked}; the largest request that fits now is {largest}, on {offer.node}"


def _quotas_left(pod: Pod, quotas: Quotas, words: Vocabulary) -> Iterator[str]:
    for quota, left in quotas.left_for(pod):
        yield f"ResourceQuota {quota.name} leaves {quota_amounts(quota.hard, left, words)}"


def quota_amounts(hard: Sequence[int], amounts: Sequence[int], words: Vocabulary) -> str:
    """Only the amounts that the quota limits, in the units that users write."""
    named = zip((words.count, words.memory, words.cores), (1, words.memory_factor, 1), hard, amounts, strict=True)
    return ", ".join(f"{name}: {amount // unit}" for name, unit, limit, amount in named if limit < UNLIMITED)
