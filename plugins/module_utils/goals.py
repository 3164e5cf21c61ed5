"""What a change of the container runtime can be for, and how to tell that it worked."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import PurePosixPath

HANDLER = "nvidia"
DEFAULT = "default"
CDI = "cdi"
NRI = "nri"
GOALS = {HANDLER: f"the {HANDLER} handler", DEFAULT: f"{HANDLER} as its default", CDI: "CDI", NRI: "NRI"}


def is_nvidias(binary: str) -> bool:
    return "nvidia" in PurePosixPath(binary).name


@dataclass(frozen=True)
class State:
    """Of a running daemon, or of the configuration that a restart would load."""

    handlers: dict[str, str] = field(default_factory=dict)  # Each with its binary.
    default: str = ""
    has_cdi: bool = False
    has_nri: bool = False

    @property
    def default_binary(self) -> str:
        return self.handlers.get(self.default, "")

    @property
    def goals(self) -> set[str]:
        met = {
            HANDLER: HANDLER in self.handlers,
            DEFAULT: is_nvidias(self.default_binary),
            CDI: self.has_cdi,
            NRI: self.has_nri,
        }
        return {goal for goal, is_met in met.items() if is_met}
