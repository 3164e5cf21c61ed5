"""What a migration from HAMi keeps in our namespace: the values carried over, and the way back."""

import base64
import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..plan.merging import merged
from ..plan.values import Values
from ..settings import Settings
from ..site.cluster import Cluster

CARRIED, WAY_BACK = "hami-carried-values", "hami-migration"
FORMAT_VERSION = 1
_LABELS = {"app.kubernetes.io/managed-by": "hami.gpu"}


@dataclass(frozen=True)
class WayBack:
    """HAMi's release, and what of its objects a Helm rollback would not bring back."""

    name: str
    namespace: str
    revision: int
    patches: dict[str, Any]  # By path: the webhook's authority, and ConfigMaps edited by hand.
    certificate: dict[str, Any] | None  # Its webhook's Secret, which is no part of the release.
    is_finished: bool = False


def carried_path(namespace: str) -> str:
    return f"/api/v1/namespaces/{namespace}/configmaps/{CARRIED}"


def way_back_path(namespace: str) -> str:
    return f"/api/v1/namespaces/{namespace}/secrets/{WAY_BACK}"


def with_carried_values(cluster: Cluster, settings: Settings) -> Settings:
    if not (stored := cluster.get(carried_path(settings.namespace))):
        return settings
    carried = _content_of(stored.get("data", {}).get("values.json", ""), f"ConfigMap {settings.namespace}/{CARRIED}")
    return replace(settings, values=merged(carried, settings.values))


def write_carried_values(cluster: Cluster, namespace: str, values: Values) -> None:
    _write(cluster, carried_path(namespace), {"values.json": _document_of(values)})


def read_way_back(cluster: Cluster, namespace: str) -> WayBack | None:
    if not (stored := cluster.get(way_back_path(namespace))):
        return None
    text = base64.b64decode(stored.get("data", {}).get("way-back.json", ""))
    return WayBack(**_content_of(text, f"Secret {namespace}/{WAY_BACK}"))


def write_way_back(cluster: Cluster, namespace: str, way_back: WayBack) -> None:
    text = base64.b64encode(_document_of(asdict(way_back)).encode()).decode()
    _write(cluster, way_back_path(namespace), {"way-back.json": text})


def _document_of(content: Object) -> str:
    return json.dumps({"version": FORMAT_VERSION, "content": content}, indent=2)


def _content_of(text: str | bytes, subject: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
        version, content = document["version"], {**document["content"]}
    except (ValueError, TypeError, KeyError) as error:
        raise SiteError(f"{subject} cannot be read ({error!r}). Restore it from a backup.") from error
    if version != FORMAT_VERSION:
        raise SiteError(f"{subject} has format version {version}. Upgrade this collection.")
    return content


def _write(cluster: Cluster, path: str, data: Object) -> None:
    collection, _, name = path.rpartition("/")
    if cluster.get(path):
        cluster.patch(path, {"data": data})
    else:
        cluster.create(collection, {"metadata": {"name": name, "labels": _LABELS}, "data": data})
