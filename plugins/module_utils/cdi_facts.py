"""Whether the CDI specs for NVIDIA's cards still describe this node."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# A later folder takes precedence.
_FOLDERS = ("etc/cdi", "var/run/cdi")


def look_at_specs(root: Path) -> dict[str, dict[str, Any]]:
    """By kind. Only JSON, which is what device plugins write."""
    specs = {}
    for path in (path for folder in _FOLDERS for path in sorted((root / folder).glob("*nvidia*.json"))):
        shown = f"/{path.relative_to(root)}"
        try:
            spec = json.loads(path.read_bytes())
            faults = {fault for holder in (spec, *spec["devices"]) for fault in _faults(root, holder)}
            names = [str(device["name"]) for device in spec["devices"]]
            specs[str(spec["kind"])] = {"path": shown, "devices": names, "faults": sorted(faults)}
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            kind = "/".join(path.stem.rsplit("-", 1))
            specs[kind] = {"path": shown, "faults": [f"it cannot be read ({error!r})"]}
    return specs


def _faults(root: Path, holder: dict[str, Any]) -> Iterator[str]:
    edits = holder.get("containerEdits") or {}
    for entry in (one for kind in ("deviceNodes", "mounts", "hooks") for one in edits.get(kind) or ()):
        name = entry.get("hostPath") or entry["path"]
        path = root / name.lstrip("/")
        if not name.startswith("/"):
            continue  # A tmpfs.
        if not path.exists():
            yield f"{name} does not exist"
        elif entry.get("major") and path.stat().st_rdev != os.makedev(entry["major"], entry.get("minor", 0)):
            yield f"{name} has another device number"
