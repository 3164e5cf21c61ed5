"""Whether containerd takes NRI plugins."""

from __future__ import annotations

import re
from pathlib import Path

PLUGIN = "io.containerd.nri.v1.nri"


def nri_settings(dump: str) -> dict[str, str]:
    """From `containerd config dump`, as text. Empty for a containerd without NRI."""
    table = re.search(rf"""^ *\[plugins\.["']{re.escape(PLUGIN)}["']\]$(.*?)(?=^ *\[|\Z)""", dump, re.M | re.S)
    return dict(re.findall(r"""^ *(\w+) = ["']?(.*?)["']?$""", table[1] if table else "", re.M))


def is_listening(socket_path: str) -> bool:
    """Without connecting, which containerd would log as a plugin that failed."""
    return f" {socket_path}\n" in Path("/proc/net/unix").read_text(errors="replace")
