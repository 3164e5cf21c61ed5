"""What an edit of containerd's configuration can be for, and how to tell that it worked."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from .containerd import Containerd
from .cri import running_config, running_handlers
from .nri import is_listening, nri_settings

HANDLER = "nvidia"
NRI = "nri"
CDI = "cdi"


@dataclass(frozen=True)
class Goal:
    name: str
    is_configured: Callable[[str], bool]  # Takes the configuration that a restart would load.
    is_running: Callable[[Containerd], bool]


GOALS = {
    HANDLER: Goal(
        f"the {HANDLER} handler",
        lambda dump: bool(re.search(rf"""\.runtimes\.["']?{HANDLER}["']?\]""", dump)),
        lambda containerd: HANDLER in running_handlers(containerd.socket),
    ),
    CDI: Goal(
        "CDI",
        lambda dump: "enable_cdi = true" in dump,
        lambda containerd: bool(running_config(containerd.socket).get("enableCDI")),
    ),
    NRI: Goal(
        "NRI",
        lambda dump: nri_settings(dump).get("disable") == "false",
        lambda containerd: is_listening(nri_settings(containerd.dump())["socket_path"]),
    ),
}
