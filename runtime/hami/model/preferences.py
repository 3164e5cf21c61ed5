"""The pod annotations that steer placement."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from .requests import InvalidRequest

NODE_POLICY = "hami.io/node-scheduler-policy"
CARD_POLICY = "hami.io/gpu-scheduler-policy"
NODE_POLICIES = ("binpack", "spread", "pack")
CARD_POLICIES = ("binpack", "spread", "pack", "numa", "mutex", "topology-aware")

_WEIGHTS = "hami.io/device-scoring-weights"
_MODE = "nvidia.com/vgpu-mode"
_NUMA_BIND = "nvidia.com/numa-bind"
_LISTS = tuple(f"nvidia.com/{key}" for key in ("use-gputype", "nouse-gputype", "use-gpuuuid", "nouse-gpuuuid"))
KEYS = (NODE_POLICY, CARD_POLICY, _WEIGHTS, _MODE, _NUMA_BIND, *_LISTS)


@dataclass(frozen=True, slots=True)
class Preferences:
    models: tuple[str, ...] = ()
    not_models: tuple[str, ...] = ()
    uuids: tuple[str, ...] = ()
    not_uuids: tuple[str, ...] = ()
    node_policy: str = ""
    card_policies: tuple[str, ...] = ()
    one_numa_node: bool = False
    weights: tuple[int, ...] = (1, 1, 1)  # Of slots, memory and cores in a card's score.
    warnings: tuple[str, ...] = ()

    def allows_model(self, model: str) -> bool:
        def named_in(names: tuple[str, ...]) -> bool:
            return any(name.upper() in model.upper() for name in names)

        return (not self.models or named_in(self.models)) and not named_in(self.not_models)


def read_preferences(annotations: Mapping[str, str]) -> Preferences:
    return _read(tuple(annotations.get(key, "").strip() for key in KEYS))


def split_list(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


@lru_cache(maxsize=256)
def _read(texts: tuple[str, ...]) -> Preferences:
    node_policy, card_policy, weights, mode, numa_bind, *lists = texts
    if mode and "hami-core" not in mode:
        raise InvalidRequest(f"annotation {_MODE}: {mode} is not supported; write hami-core or remove it")
    # HAMi takes an unknown policy for its default, so such pods still run.
    warnings = []
    if node_policy and node_policy not in NODE_POLICIES:
        warnings.append(f"{NODE_POLICY}: {node_policy} counts as binpack; write one of {', '.join(NODE_POLICIES)}")
        node_policy = "binpack"
    card_policies = split_list(card_policy)
    if unknown := [name for name in card_policies if name not in CARD_POLICIES]:
        warnings.append(f"{CARD_POLICY}: {unknown[0]} is ignored; write some of {', '.join(CARD_POLICIES)}")
    one_numa_node = numa_bind.lower() in ("1", "t", "true")
    if not one_numa_node and numa_bind.lower() not in ("", "0", "f", "false"):
        warnings.append(f"{_NUMA_BIND}: {numa_bind} counts as false; write true or false")
    models, not_models, uuids, not_uuids = map(split_list, lists)
    return Preferences(
        models,
        not_models,
        uuids,
        not_uuids,
        node_policy,
        card_policies,
        one_numa_node,
        _weights(weights),
        tuple(warnings),
    )


def _weights(text: str) -> tuple[int, ...]:
    if not text:
        return (1, 1, 1)
    pairs = [re.fullmatch(r"(slot|memory|core)\s*=\s*([0-9]{1,9})", part) for part in split_list(text)]
    named = {pair[1]: int(pair[2]) for pair in pairs if pair}
    if not len(named) == len(pairs) == 3 or not any(named.values()):
        raise InvalidRequest(
            f"annotation {_WEIGHTS}: {text} needs three weights, one above 0; write slot=1,core=1,memory=3"
        )
    return (named["slot"], named["memory"], named["core"])
