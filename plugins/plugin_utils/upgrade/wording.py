"""Upgrades and migrations, for people."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..plan.site import Plan
from ..site.sources import PRODUCT
from ..site.value_rules import Split
from ..text import listed
from .plan import FROM_HAMI, STAGED, Upgrade


def describe_upgrade(upgrade: Upgrade, plan: Plan) -> list[str]:
    image = plan.images[PRODUCT].reference
    steps = {
        STAGED: [f"move to {image}: the scheduler, a canary node, the other nodes"],
        FROM_HAMI: [f"replace HAMi by {image}, leaving its pods running"],
    }
    return steps.get(upgrade.route, [])


def describe_split(split: Split) -> list[str]:
    carried = [f"- {key}" for key in _dotted_keys(split.carried)]
    dropped = [f"- {key}: {why}" for key, why in split.dropped.items()]
    return ["Carried over from HAMi's values:", *carried, *(["Dropped:", *dropped] if dropped else [])]


def describe_left(nodes: Sequence[str]) -> list[str]:
    command = "hami.gpu.rollout -e hami_rollout_change=take_over"
    return [f"NVIDIA's plugin still serves {listed(nodes)}. Move them with {command}."] if nodes else []


def _dotted_keys(values: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted_keys(value, f"{prefix}{key}.")
        else:
            yield prefix + key
