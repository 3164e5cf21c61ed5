"""What the API servers in memory, here and in the tests, do as a real cluster does."""

import base64
import gzip
import json
import re
from collections.abc import Mapping
from typing import Any

_TERM = re.compile(r"([^,=! ]+)(!=|=| in )(\([^)]*\)|[^,]*)")


def holds(selector: str, values: Mapping[str, Any]) -> bool:
    """For label and field selectors."""
    terms = _TERM.findall(selector)
    return all((values.get(key) in wanted.strip("()").split(",")) != (sign == "!=") for key, sign, wanted in terms)


def merge(target: Any, patch: Mapping[str, Any]) -> None:
    """Applies a JSON merge patch in place."""
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value


def release_data(release: Mapping[str, Any]) -> dict[str, str]:
    """The data of Helm's Secret. Helm encodes it once, and the API again."""
    return {"release": base64.b64encode(base64.b64encode(gzip.compress(json.dumps(release).encode()))).decode()}


def kubeconfig_for(port: int) -> str:
    """For a server on loopback that asks for no credentials."""
    return json.dumps(
        {
            "clusters": [{"name": "memory", "cluster": {"server": f"http://127.0.0.1:{port}"}}],
            "contexts": [{"name": "memory", "context": {"cluster": "memory"}}],
            "current-context": "memory",
        }
    )
