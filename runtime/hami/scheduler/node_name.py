"""Sending a pod that names its node through the scheduler all the same."""

from ..model.objects import Object
from .patches import Edits

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def turn_node_name_into_affinity(spec: Object, edits: Edits) -> None:
    """Only a scheduled pod gets a grant. With nodeName a pod passes NoSchedule taints, so it still does."""
    affinity = dict(spec.get("affinity") or {})
    node_affinity = dict(affinity.get("nodeAffinity") or {})
    on_the_node = {"key": "metadata.name", "operator": "In", "values": [spec["nodeName"]]}
    terms = (node_affinity.get(_REQUIRED) or {}).get("nodeSelectorTerms") or [{}]
    terms = [{**term, "matchFields": [*(term.get("matchFields") or ()), on_the_node]} for term in terms]
    affinity["nodeAffinity"] = {**node_affinity, _REQUIRED: {"nodeSelectorTerms": terms}}
    edits.remove("spec", "nodeName")
    edits.set("spec", "affinity", value=affinity)
    edits.set(
        "spec", "tolerations", value=[*(spec.get("tolerations") or ()), {"operator": "Exists", "effect": "NoSchedule"}]
    )
