"""The NVIDIA Container Toolkit's settings, and who relies on its loose one."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .config_files import top_level
from .goals import is_nvidias
from .processes import NodeError, release_of, version_of
from .runtime import Sight

ACCEPTS_VARIABLE = "accept-nvidia-visible-devices-envvar-when-unprivileged"
ACCEPTS_MOUNTS = "accept-nvidia-visible-devices-as-volume-mounts"
_DEFAULTS = {ACCEPTS_VARIABLE: True, ACCEPTS_MOUNTS: False}
CONFIG = Path("/etc/nvidia-container-runtime/config.toml")
_OPERATOR_TOOLKIT = "/usr/local/nvidia/toolkit"
_TOOL_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/bin", "/usr/local/bin", _OPERATOR_TOOLKIT])
_CONTAINERD_POD, _CRIO_POD = "io.kubernetes.cri.sandbox-", "io.kubernetes.pod."
_HARMLESS = ("", "void", "none", "/var/run/nvidia-container-devices")


def look_at_toolkit(sight: Sight) -> dict[str, Any]:
    default = sight.running.default_binary
    # The GPU Operator keeps its own file, and would undo a change.
    is_operators = default.startswith(_OPERATOR_TOOLKIT)
    path = Path(_OPERATOR_TOOLKIT, ".config/nvidia-container-runtime/config.toml") if is_operators else CONFIG
    return {
        "path": "" if is_operators else str(path),
        "settings": read_settings(path.read_text("utf-8-sig", "replace") if path.exists() else ""),
        "ctk": _ctk(),
        "is_default_runtime": is_nvidias(default),
        "has_cdi": sight.running.has_cdi,
        "dependants": pods_using_the_variable(sight.containers) if is_nvidias(default) else [],
    }


def find_tool(name: str) -> str:
    return shutil.which(name, path=_TOOL_PATH) or ""


def _ctk() -> str:
    """Only one that takes the options that the agent gives it."""
    with suppress(NodeError):
        if (program := find_tool("nvidia-ctk")) and release_of(version_of(program)) >= (1, 15):
            return program
    return ""


def read_settings(text: str) -> dict[str, bool]:
    written = dict(re.findall(r"""^\s*["']?([\w-]+)["']?\s*=\s*(true|false)\b""", top_level(text), re.MULTILINE))
    return {key: written[key] == "true" if key in written else default for key, default in _DEFAULTS.items()}


def pods_using_the_variable(containers: Iterable[Path]) -> list[str]:
    """Pods with an unprivileged container that got its cards from NVIDIA_VISIBLE_DEVICES."""
    pods = set()
    for path in containers:
        with suppress(OSError, ValueError, KeyError):  # The container has just ended.
            spec = json.loads(path.read_bytes())
            environment = dict(entry.partition("=")[::2] for entry in spec["process"].get("env", ()))
            is_privileged = "CAP_SYS_ADMIN" in spec["process"].get("capabilities", {}).get("bounding", ())
            if environment.get("NVIDIA_VISIBLE_DEVICES", "") not in _HARMLESS and not is_privileged:
                named = spec["annotations"]
                prefix = _CRIO_POD if f"{_CRIO_POD}name" in named else _CONTAINERD_POD
                pods.add("/".join(named[prefix + key] for key in ("namespace", "name")))
    return sorted(pods)
