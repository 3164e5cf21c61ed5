"""The site record: each change that we made outside the Helm release, with what it replaced."""

import base64
import gzip
import json
import zlib
from collections.abc import Callable, Iterable
from http import HTTPStatus

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from .cluster import ApiRefusal, Cluster

NAME = "hami-site-record"
FORMAT_VERSION = 1
_KEY, _PACKED_KEY = "record.json", "record.json.gz"
_MOST_BYTES = 1 << 20  # Of a ConfigMap.
_MOST_PLAIN_BYTES = 1 << 18
_MOST_RIVALS = 100
_Edit = Callable[[list[Object]], list[Object]]


def read_record(cluster: Cluster, namespace: str) -> tuple[list[Object], str]:
    """The changes, oldest first, and the resource version that they were read at."""
    stored = cluster.get(record_path(namespace))
    if stored is None:
        return [], ""
    try:
        packed = stored.get("binaryData", {}).get(_PACKED_KEY)
        document = json.loads(gzip.decompress(base64.b64decode(packed)) if packed else stored["data"][_KEY])
        version, changes = document["version"], list(document["changes"])
    except (KeyError, TypeError, ValueError, OSError, EOFError, zlib.error) as error:
        raise SiteError(
            f"ConfigMap {namespace}/{NAME} cannot be read ({error!r}). Restore it from a backup."
        ) from error
    if version != FORMAT_VERSION:
        raise SiteError(f"ConfigMap {namespace}/{NAME} has format version {version}. Upgrade this collection.")
    return changes, stored["metadata"]["resourceVersion"]


def append_to_record(cluster: Cluster, namespace: str, changes: Iterable[Object]) -> None:
    """Called before the changes are made, so that an interrupted run leaves none unrecorded."""
    added = {_identity(change): change for change in changes}
    # A change that is made again moves to the end, since the newest is undone first.
    _rewrite(cluster, namespace, lambda recorded: [*without(recorded, added.values()), *added.values()])


def drop_from_record(cluster: Cluster, namespace: str, changes: Iterable[Object]) -> None:
    """Called after the changes are undone."""
    undone = list(changes)
    _rewrite(cluster, namespace, lambda recorded: without(recorded, undone))


def without(recorded: Iterable[Object], changes: Iterable[Object]) -> list[Object]:
    unwanted = set(map(_identity, changes))
    return [change for change in recorded if _identity(change) not in unwanted]


def record_path(namespace: str) -> str:
    return f"/api/v1/namespaces/{namespace}/configmaps/{NAME}"


def _identity(change: Object) -> str:
    return json.dumps(change, sort_keys=True)


def _rewrite(cluster: Cluster, namespace: str, edit: _Edit) -> None:
    """The nodes of one batch write at the same moment. Each round has a winner, and the others read again."""
    for _ in range(_MOST_RIVALS):
        try:
            return _rewrite_once(cluster, namespace, edit)
        except ApiRefusal as refusal:
            if refusal.status != HTTPStatus.CONFLICT:
                raise
    raise SiteError(f"ConfigMap {namespace}/{NAME} keeps changing. Stop what else writes to it, and run again.")


def _rewrite_once(cluster: Cluster, namespace: str, edit: _Edit) -> None:
    recorded, resource_version = read_record(cluster, namespace)
    if (changes := edit(recorded)) == recorded:
        return
    text = json.dumps({"version": FORMAT_VERSION, "changes": changes}, separators=(",", ":"))
    packed = gzip.compress(text.encode()) if len(text) > _MOST_PLAIN_BYTES else b""
    if len(packed) > _MOST_BYTES:
        raise SiteError(
            f"{len(changes)} changes do not fit into ConfigMap {namespace}/{NAME} (1 MiB), and what cannot be recorded "
            "is not changed. Configure some nodes' runtime by other means, and take them out of gpu_nodes."
        )
    plain, binary = (None, base64.b64encode(packed).decode()) if packed else (text, None)
    content = {"data": {_KEY: plain}, "binaryData": {_PACKED_KEY: binary}}
    if resource_version:
        # The version makes a concurrent run's entries a conflict instead of a loss.
        cluster.patch(record_path(namespace), {"metadata": {"resourceVersion": resource_version}, **content})
    else:
        used = {field: keys for field, keys in content.items() if all(keys.values())}
        cluster.create(record_path(namespace).removesuffix(f"/{NAME}"), {"metadata": {"name": NAME}, **used})
