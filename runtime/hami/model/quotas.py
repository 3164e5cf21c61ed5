"""The GPU part of a ResourceQuota."""

from dataclasses import dataclass
from typing import NamedTuple

from .objects import Object
from .quantity import parse_quantity
from .requests import containers_of
from .vocabulary import STANDARD, Vocabulary

UNLIMITED = 1 << 50


class Traits(NamedTuple):
    """What a quota's scopes can ask of a pod."""

    priority_class: str = ""
    has_deadline: bool = False
    is_best_effort: bool = True
    looks_across_namespaces: bool = False


@dataclass(frozen=True, slots=True)
class Scope:
    name: str
    operator: str = "Exists"
    values: tuple[str, ...] = ()

    def covers(self, traits: Traits) -> bool:
        if self.name == "PriorityClass":
            has = traits.priority_class in self.values if self.operator.endswith("In") else bool(traits.priority_class)
            return has == (self.operator in ("In", "Exists"))
        return {
            "Terminating": traits.has_deadline,
            "NotTerminating": not traits.has_deadline,
            "BestEffort": traits.is_best_effort,
            "NotBestEffort": not traits.is_best_effort,
            "CrossNamespacePodAffinity": traits.looks_across_namespaces,
        }.get(self.name, False)


@dataclass(frozen=True, slots=True)
class Quota:
    uid: str
    namespace: str
    name: str
    hard: tuple[int, int, int]  # Slices, MiB and cores.
    scopes: tuple[Scope, ...] = ()
    idle_keys: tuple[str, ...] = ()  # Look like ours and limit nothing.

    def covers(self, traits: Traits) -> bool:
        return all(scope.covers(traits) for scope in self.scopes)


def read_quota(item: Object, words: Vocabulary = STANDARD) -> Quota:
    metadata, spec = item["metadata"], item.get("spec", {})
    hard = spec.get("hard") or {}
    units = {words.count: 1, words.memory: words.memory_factor, words.cores: 1}

    def strictest(resource: str) -> int:
        keys = (f"{prefix}.{resource}" for prefix in ("limits", "requests"))
        return min([UNLIMITED, *(int(parse_quantity(hard[key])) * units[resource] for key in keys if key in hard)])

    # Kubernetes itself counts requests.RESOURCE for any resource, so only a near miss of ours is suspect there.
    known = {f"{prefix}.{name}" for prefix in ("limits", "requests") for name in units}
    known |= {f"requests.{name}" for name in words.largest}
    selected = (spec.get("scopeSelector") or {}).get("matchExpressions") or ()
    return Quota(
        uid=metadata["uid"],
        namespace=metadata["namespace"],
        name=metadata["name"],
        hard=(strictest(words.count), strictest(words.memory), strictest(words.cores)),
        scopes=(
            *map(Scope, spec.get("scopes") or ()),
            *(Scope(entry["scopeName"], entry["operator"], tuple(entry.get("values") or ())) for entry in selected),
        ),
        idle_keys=tuple(key for key in hard if words.count in key and key not in known),
    )


def read_traits(spec: Object) -> Traits:
    holders = [spec, *(container for _, _, container in containers_of(spec))]
    amounts = (
        holder["resources"].get(side) or {}
        for holder in holders
        if "resources" in holder
        for side in ("requests", "limits")
    )
    affinity = spec.get("affinity") or {}
    terms = (
        term.get("podAffinityTerm", term)
        for kind in ("podAffinity", "podAntiAffinity")
        for listed in (affinity.get(kind) or {}).values()
        for term in listed or ()
    )
    return Traits(
        priority_class=spec.get("priorityClassName", ""),
        has_deadline="activeDeadlineSeconds" in spec,
        is_best_effort=all(written.get(name, "0") == "0" for written in amounts for name in ("cpu", "memory")),
        looks_across_namespaces=any(term.get("namespaces") or "namespaceSelector" in term for term in terms),
    )
