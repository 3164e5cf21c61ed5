"""The NVIDIA Container Toolkit's settings, and who relies on its loose one."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

ACCEPTS_VARIABLE = "accept-nvidia-visible-devices-envvar-when-unprivileged"
ACCEPTS_MOUNTS = "accept-nvidia-visible-devices-as-volume-mounts"
_DEFAULTS = {ACCEPTS_VARIABLE: True, ACCEPTS_MOUNTS: False}
_CONFIG = Path("/etc/nvidia-container-runtime/config.toml")
_OPERATOR_TOOLKIT = "/usr/local/nvidia/toolkit"
_HARMLESS = ("", "void", "none", "/var/run/nvidia-container-devices")


def look_at_toolkit(cri: dict[str, Any]) -> dict[str, Any]:
    """Takes containerd's running CRI configuration."""
    runtimes = cri["containerd"]
    default = (runtimes["runtimes"].get(runtimes["defaultRuntimeName"], {}).get("options") or {}).get("BinaryName", "")
    is_default = "nvidia" in Path(default).name
    # The GPU Operator keeps its own file, and would undo a change.
    is_operators = default.startswith(_OPERATOR_TOOLKIT)
    path = Path(_OPERATOR_TOOLKIT, ".config/nvidia-container-runtime/config.toml") if is_operators else _CONFIG
    tasks = Path(cri["stateDir"]).parent / "io.containerd.runtime.v2.task/k8s.io"
    return {
        "path": "" if is_operators else str(path),
        "settings": read_settings(path.read_text(errors="replace") if path.exists() else ""),
        "is_default_runtime": is_default,
        "has_cdi": cri.get("enableCDI", False),
        "dependants": pods_using_the_variable(tasks) if is_default else [],
    }


def read_settings(text: str) -> dict[str, bool]:
    top_level = re.split(r"^\s*\[", text, maxsplit=1, flags=re.MULTILINE)[0]
    written = dict(re.findall(r"""^\s*["']?([\w-]+)["']?\s*=\s*(true|false)\b""", top_level, re.MULTILINE))
    return {key: written[key] == "true" if key in written else default for key, default in _DEFAULTS.items()}


def pods_using_the_variable(tasks: Path) -> list[str]:
    """Pods with an unprivileged container that got its cards from NVIDIA_VISIBLE_DEVICES."""
    pods = set()
    for path in tasks.glob("*/config.json"):
        with suppress(OSError, ValueError, KeyError):  # The container has just ended.
            spec = json.loads(path.read_bytes())
            environment = dict(entry.partition("=")[::2] for entry in spec["process"].get("env", ()))
            is_privileged = "CAP_SYS_ADMIN" in spec["process"].get("capabilities", {}).get("bounding", ())
            if environment.get("NVIDIA_VISIBLE_DEVICES", "") not in _HARMLESS and not is_privileged:
                pods.add(
                    "/".join(spec["annotations"][f"io.kubernetes.cri.sandbox-{key}"] for key in ("namespace", "name"))
                )
    return sorted(pods)
