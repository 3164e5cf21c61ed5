"""PodDisruptionBudgets."""

from collections.abc import Mapping
from dataclasses import dataclass

from .objects import Object
from .pods import Pod


@dataclass(frozen=True, slots=True)
class Budget:
    namespace: str
    name: str
    selector: Object | None
    allowed: int

    def covers(self, pod: Pod) -> bool:
        if self.selector is None or pod.namespace != self.namespace:
            return False
        return (self.selector.get("matchLabels") or {}).items() <= pod.labels.items() and all(
            holds(expression, pod.labels) for expression in self.selector.get("matchExpressions") or ()
        )


def read_budget(item: Object) -> Budget:
    metadata = item["metadata"]
    allowed = item.get("status", {}).get("disruptionsAllowed", 0)
    return Budget(metadata["namespace"], metadata["name"], item.get("spec", {}).get("selector"), allowed)


def holds(expression: Object, labels: Mapping[str, str]) -> bool:
    key, operator = expression["key"], expression["operator"]
    has = labels.get(key) in expression["values"] if operator.endswith("In") else key in labels
    return has == (operator in ("In", "Exists"))
