"""The nodes on which kube-scheduler would let a pod run, whatever their load."""

from ...runtime.hami.model.budgets import holds
from ...runtime.hami.model.objects import Object
from .objects import is_ready, is_selected, labels_of, repelling_taints

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_OWN_TAINTS = "node.kubernetes.io/"


def why_closed(node: Object) -> str:
    """Empty while the node takes new pods."""
    if not is_ready(node):
        return "not Ready"
    if node["spec"].get("unschedulable"):
        return "cordoned"
    taints = (taint["key"] for taint in node["spec"].get("taints", ()) if taint["effect"] != "PreferNoSchedule")
    return next((f"tainted {key}" for key in taints if key.startswith(_OWN_TAINTS)), "")


def admits(node: Object, spec: Object) -> bool:
    """By the pod's node selector, required node affinity and tolerations."""
    required = ((spec.get("affinity") or {}).get("nodeAffinity") or {}).get(_REQUIRED)
    return (
        is_selected(node, spec.get("nodeSelector") or {})
        and not repelling_taints(node, spec.get("tolerations") or ())
        and (not required or any(_matches(node, term) for term in required["nodeSelectorTerms"]))
    )


def _matches(node: Object, term: Object) -> bool:
    """An empty term matches no node."""
    facts = {"matchExpressions": labels_of(node), "matchFields": {"metadata.name": node["metadata"]["name"]}}
    results = [_is_true(expression, facts[kind]) for kind in facts for expression in term.get(kind) or ()]
    return bool(results) and all(results)


def _is_true(expression: Object, facts: Object) -> bool:
    if expression["operator"] not in ("Gt", "Lt"):
        return holds(expression, facts)
    try:
        found, bound = int(facts[expression["key"]]), int(expression["values"][0])
    except (KeyError, ValueError):
        return False
    return found > bound if expression["operator"] == "Gt" else found < bound
