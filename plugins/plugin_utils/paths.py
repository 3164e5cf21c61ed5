"""The collection's own files, in a checkout and once installed."""

from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[2]
ROLES = ROOT / "roles"
RUNTIME = ROOT / "runtime"
CHART = RUNTIME / "chart"


def read_yaml(path: Path) -> dict[str, Any]:
    """Each task is a process that reads these anew, and the parser in C is ten times as fast."""
    return dict(yaml.load(path.read_bytes(), yaml.CSafeLoader))
