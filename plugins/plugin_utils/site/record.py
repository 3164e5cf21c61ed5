"""The site record: each change that we made outside the Helm release, with what it replaced."""

import json
from collections.abc import Iterable

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from .cluster import Cluster

NAME = "hami-site-record"
FORMAT_VERSION = 1
_KEY = "record.json"


def read_record(cluster: Cluster, namespace: str) -> tuple[list[Object], str]:
    """The changes, oldest first, and the resource version that they were read at."""
    stored = cluster.get(f"{_config_maps(namespace)}/{NAME}")
    if stored is None:
        return [], ""
    try:
        document = json.loads(stored["data"][_KEY])
        version, changes = document["version"], list(document["changes"])
    except (KeyError, TypeError, ValueError) as error:
        raise SiteError(
            f"ConfigMap {namespace}/{NAME} cannot be read ({error!r}). Restore it from a backup."
        ) from error
    if version != FORMAT_VERSION:
        raise SiteError(f"ConfigMap {namespace}/{NAME} has format version {version}. Upgrade this collection.")
    return changes, stored["metadata"]["resourceVersion"]


def append_to_record(cluster: Cluster, namespace: str, changes: Iterable[Object]) -> None:
    """Called before the changes are made, so that an interrupted run leaves none unrecorded."""
    recorded, resource_version = read_record(cluster, namespace)
    recorded += [change for change in changes if change not in recorded]
    data = {_KEY: json.dumps({"version": FORMAT_VERSION, "changes": recorded}, separators=(",", ":"))}
    if resource_version:
        # The version makes a concurrent run's entries a conflict instead of a loss.
        cluster.patch(
            f"{_config_maps(namespace)}/{NAME}", {"metadata": {"resourceVersion": resource_version}, "data": data}
        )
    else:
        cluster.create(_config_maps(namespace), {"metadata": {"name": NAME}, "data": data})


def _config_maps(namespace: str) -> str:
    return f"/api/v1/namespaces/{namespace}/configmaps"
