"""Our Helm release."""

import base64
import gzip
import json
from dataclasses import dataclass
from typing import Any

import yaml

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..paths import CHART
from ..plan.merging import merged
from ..settings import Settings
from .cluster import Cluster
from .programs import run

RELEASE = "hami"
CHART_NAME = "hami-gpu"


@dataclass(frozen=True)
class Release:
    chart: str
    status: str
    description: str
    values: dict[str, Any]
    defaults: dict[str, Any]
    objects: list[Object]


def read_release(cluster: Cluster, namespace: str) -> Release | None:
    """From Helm's own Secret: one read gives what would take three runs of Helm."""
    selector = f"owner=helm,name={RELEASE},status!=superseded"
    secrets = cluster.items(f"/api/v1/namespaces/{namespace}/secrets", label_selector=selector)
    if not secrets:
        return None
    newest = max(secrets, key=lambda secret: int(secret["metadata"]["labels"]["version"]))
    stored = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(newest["data"]["release"]))))
    return Release(
        chart=stored["chart"]["metadata"]["name"],
        status=stored["info"]["status"],
        description=stored["info"].get("description", ""),
        values=stored.get("config") or {},
        defaults=stored["chart"].get("values") or {},
        objects=[item for item in yaml.load_all(stored.get("manifest", ""), yaml.CSafeLoader) if item],
    )


def description_of(chart_digest: str) -> str:
    return f"Installed by hami.gpu from chart {chart_digest}"


def check_values(values: Object, simulates: bool) -> None:
    """Lets the chart's schema judge the user's values, over stand-ins for the ones that are derived later."""
    image = {"image": {"repository": "derived"}}
    derived = {
        "scheduler": {"extender": image},
        "devicePlugin": image,
        "mockDevicePlugin": {**image, "enabled": simulates},
    }
    try:
        _helm("template", merged(derived, values), "--kube-version=1.30.0")
    except SiteError as error:
        if error.__cause__:
            raise
        raise SiteError(f"{error}\nCorrect hami_values; {CHART / 'values.yaml'} lists what it takes.") from error


def install(settings: Settings, values: Object, chart_digest: str) -> None:
    options = {
        "namespace": settings.namespace,
        "kubeconfig": settings.kubeconfig,
        "kube-context": settings.context,
        "description": description_of(chart_digest),
    }
    _helm("upgrade", values, "--install", *(f"--{name}={value}" for name, value in options.items() if value))


def _helm(verb: str, values: Object, *options: str) -> None:
    run("helm", verb, RELEASE, str(CHART), "--values=-", *options, stdin=json.dumps(values))
