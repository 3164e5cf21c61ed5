"""Undoing a recorded change to the GPU Operator's ClusterPolicy."""

from ....runtime.hami.model.objects import Object
from ..gpu_operator.policy import POLICIES
from .cluster import Cluster


def policy_entry(policy: Object) -> Object:
    """For the site record, before the device plugin is turned off."""
    previous = (policy["spec"].get("devicePlugin") or {}).get("enabled")
    return {"kind": "policy", "name": policy["metadata"]["name"], "field": "devicePlugin.enabled", "previous": previous}


def restore_policy(cluster: Cluster, entry: Object, *, check_mode: bool = False) -> bool:
    """Whether the field was still as we left it, and so was restored."""
    path = f"{POLICIES}/{entry['name']}"
    table, key = entry["field"].split(".")
    policy = cluster.get(path)
    if policy is None or (policy["spec"].get(table) or {}).get(key) is not False:
        return False
    if not check_mode:
        cluster.patch(path, {"spec": {table: {key: entry["previous"]}}})
    return True
