"""Reading and writing Helm values."""

import re
from collections.abc import Mapping
from typing import Any

from .merging import merged, without_nulls

Values = dict[str, Any]

DEFAULT_KUBELET_ROOT = "/var/lib/kubelet"


def effective(defaults: Mapping[str, Any], values: Mapping[str, Any]) -> Values:
    """As Helm lays values over a chart's own: null removes a key."""
    return without_nulls(merged(defaults, values))


def image_values(reference: str) -> Values:
    """A digest ends up split at its colon, and the chart joins it again."""
    parts = re.fullmatch(r"(?:(localhost|[^/]*[.:][^/]*)/)?(.+?)(?::([^:/]+))?", reference)
    registry, repository, tag = parts.groups("") if parts else ("", "", "")
    return {"registry": registry, "repository": repository, "tag": tag}


def image_reference(image: Mapping[str, str]) -> str:
    return f"{image['registry']}/{image['repository']}".lstrip("/") + f":{image['tag'] or 'latest'}"


def upstream_version(version: str) -> str:
    """Without a vendor's suffix, as in v1.31.2-eks-7f9249a."""
    return re.split(r"[-+]", version)[0]


def delivered_image(reference: str, side_loaded: bool) -> Values:
    return image_values(reference) | ({"pullPolicy": "Never"} if side_loaded else {})


def agent_selector(values: Mapping[str, Any]) -> dict[str, str]:
    """As the chart derives it from effective values."""
    if values.get("mockDevicePlugin", {}).get("enabled"):
        return dict(values["mockDevicePlugin"].get("nodeSelector") or {"kubernetes.io/os": "linux"})
    return dict(values["devicePlugin"].get("nvidiaNodeSelector", {}))


def pull_secrets(values: Mapping[str, Any]) -> list[dict[str, str]]:
    """For the agent's image, as the chart derives them from effective values."""
    given = [*values["global"].get("imagePullSecrets", ()), *values["devicePlugin"]["image"].get("pullSecrets", ())]
    return [{"name": secret} if isinstance(secret, str) else secret for secret in given]
