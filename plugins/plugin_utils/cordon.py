"""Cordons that can be told from other people's.

The API server notes who last set each field. Unlike a mark of our own, that stays true when an admin uncordons a node
and later cordons it again.
"""

from ...runtime.hami.model.objects import Object
from .site.cluster import Cluster


def is_cordoned(node: Object) -> bool:
    return bool(node["spec"].get("unschedulable"))


def cordoned_by(node: Object) -> str:
    """The field manager, such as `kubectl`; empty for a node that is not cordoned."""
    if not is_cordoned(node):
        return ""
    entries = node["metadata"].get("managedFields", ())
    owners = (entry["manager"] for entry in entries if "f:unschedulable" in entry["fieldsV1"].get("f:spec", {}))
    return str(next(owners, "someone else"))


def set_cordon(cluster: Cluster, name: str, owner: str, wanted: bool, metadata: Object | None = None) -> bool:
    """Also patches `metadata`, in the same write. Returns False, and leaves the cordon alone, if it is another's."""
    path = f"/api/v1/nodes/{name}"
    node = cluster.get(path)
    is_ours = node is not None and cordoned_by(node) in ("", owner)
    if is_ours or (node and not wanted):
        patch = {"metadata": metadata or {}, "spec": {"unschedulable": wanted or None} if is_ours else {}}
        cluster.request("PATCH", path, patch, content_type="application/merge-patch+json", field_manager=owner)
    return is_ours
