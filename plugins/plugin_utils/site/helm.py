"""Our Helm release."""

import base64
import gzip
import json
import re
from dataclasses import dataclass, replace
from typing import Any

import yaml

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..paths import CHART
from ..plan.merging import merged
from ..settings import Settings
from .cluster import Cluster
from .programs import run
from .value_rules import judge_values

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
    revision: int = 0
    app_version: str = ""


def read_release(cluster: Cluster, namespace: str) -> Release | None:
    """From Helm's own Secret: one read gives what would take three runs of Helm."""
    secrets = _secrets(cluster, namespace, f"name={RELEASE},status!=superseded")
    return _with_origin(cluster, namespace, RELEASE, _decode(secrets[-1])) if secrets else None


def read_history(cluster: Cluster, namespace: str, name: str = RELEASE) -> list[Release]:
    """Oldest first."""
    releases = map(_decode, _secrets(cluster, namespace, f"name={name}"))
    return [_with_origin(cluster, namespace, name, release) for release in releases]


def _with_origin(cluster: Cluster, namespace: str, name: str, release: Release) -> Release:
    """Helm describes a rollback only by its target, whose own description names the chart."""
    number = release.description.removeprefix("Rollback to ")
    if not (number.isdecimal() and (targets := _secrets(cluster, namespace, f"name={name},version={number}"))):
        return release
    origin = _with_origin(cluster, namespace, name, _decode(targets[0]))
    return replace(release, description=f"{release.description}: {origin.description}")


def _secrets(cluster: Cluster, namespace: str, selector: str) -> list[Object]:
    secrets = cluster.items(f"/api/v1/namespaces/{namespace}/secrets", label_selector=f"owner=helm,{selector}")
    return sorted(secrets, key=lambda secret: int(secret["metadata"]["labels"]["version"]))


def _decode(secret: Object) -> Release:
    stored = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(secret["data"]["release"]))))
    return Release(
        chart=stored["chart"]["metadata"]["name"],
        status=stored["info"]["status"],
        description=stored["info"].get("description", ""),
        values=stored.get("config") or {},
        defaults=stored["chart"].get("values") or {},
        objects=[item for item in yaml.load_all(stored.get("manifest", ""), yaml.CSafeLoader) if item],
        revision=stored["version"],
        app_version=stored["chart"]["metadata"].get("appVersion", ""),
    )


def description_of(chart_digest: str) -> str:
    return f"Installed by hami.gpu from chart {chart_digest}"


def check_values(values: Object, simulates: bool) -> None:
    """One message for all that is wrong. Helm judges what is left, over stand-ins for the values derived later."""
    taken, problems = judge_values(values)
    lines = [f"- {key}: {reason}" for key, reason in problems.items()]
    if lines:
        lines.insert(0, "These Helm values must be removed:")
    image = {"image": {"repository": "derived"}}
    derived = {
        "scheduler": {"extender": image},
        "devicePlugin": image,
        "mockDevicePlugin": {**image, "enabled": simulates},
    }
    try:
        _helm("template", merged(derived, taken), "--kube-version=1.30.0")
    except SiteError as error:
        if error.__cause__:
            raise
        lines.append(str(error))
        if re.search(r"got (boolean|number), want.*string", str(error)):
            lines.append("YAML reads on, off, yes, no and 1.30 as booleans and numbers; put such text in quotes.")
    if lines:
        raise SiteError("\n".join([*lines, f"Correct hami_values; {CHART / 'values.yaml'} lists what it takes."]))


def install(settings: Settings, values: Object, chart_digest: str) -> None:
    description = f"--description={description_of(chart_digest)}"
    _helm("upgrade", values, "--install", description, *_target(settings, settings.namespace))


def uninstall(settings: Settings) -> None:
    manage(settings, "uninstall", RELEASE)


def manage(settings: Settings, verb: str, *arguments: str, namespace: str = "") -> str:
    """Runs Helm against the site's cluster."""
    return run("helm", verb, *arguments, *_target(settings, namespace or settings.namespace))


def _target(settings: Settings, namespace: str) -> list[str]:
    options = {"namespace": namespace, "kubeconfig": settings.kubeconfig, "kube-context": settings.context}
    return [f"--{name}={value}" for name, value in options.items() if value]


def _helm(verb: str, values: Object, *options: str) -> None:
    run("helm", verb, RELEASE, str(CHART), "--values=-", *options, stdin=json.dumps(values))
