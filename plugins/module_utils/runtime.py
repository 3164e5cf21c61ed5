"""What containerd and CRI-O have in common, whichever distribution runs them."""

from __future__ import annotations

import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .goals import GOALS, HANDLER, State
from .processes import NodeError, run

CONTAINERD, CRIO = "containerd", "CRI-O"
K3S, RKE2, MICROK8S, K0S = "k3s", "RKE2", "MicroK8s", "k0s"
# A distribution's service may have a control plane to start.
_RESTART_SECONDS, _ANSWER_SECONDS = 600, 90


@dataclass(frozen=True)
class Sight:
    """One look at a runtime."""

    running: State
    configured: State
    nri: dict[str, str]  # socket_path and disable_connections. Empty for a runtime without NRI.
    containers: Iterable[Path]  # Their OCI specifications.


@dataclass(frozen=True)
class Runtime(ABC):
    name: ClassVar[str]

    socket: str
    binary: str
    config: str  # The main file, or what the distribution makes it from.
    service: str  # Whose restart restarts the runtime. Empty when we know of none.
    drop_in: str = ""  # Where our settings go, when not into `config` and its imports.
    distribution: str = ""
    is_server: bool = False  # The service also runs a control plane.

    @abstractmethod
    def files(self) -> list[str]:
        """What the controller needs to plan edits, in load order."""

    @abstractmethod
    def look(self) -> Sight:
        """Raises OSError while the daemon does not answer."""

    @abstractmethod
    def configured(self) -> State:
        """Raises NodeError when the runtime refuses its files."""

    def validate(self, goals: Iterable[str]) -> None:
        """Raises NodeError for what a restart would break, or would not bring."""
        state = self.configured()
        require(state, goals, f"{self.name} would not load")
        if state.default == HANDLER and HANDLER not in state.handlers:
            raise NodeError(f"{self.name} would have {HANDLER} as its default, and no such handler")
        binary = state.handlers.get(HANDLER, "")
        if HANDLER in goals and Path(binary).is_absolute() and not shutil.which(binary):
            raise NodeError(f"the {HANDLER} handler would run {binary}, which is not a program")

    def restart(self) -> State:
        # After a start that failed, systemd may have spent the unit's allowance of starts.
        run("systemctl", "reset-failed", self.service)
        run("systemctl", "restart", self.service, timeout=_RESTART_SECONDS)
        deadline = time.monotonic() + _ANSWER_SECONDS
        while True:
            try:
                return self.look().running
            except OSError as error:
                if time.monotonic() > deadline:
                    raise NodeError(f"{self.name} did not come back within {_ANSWER_SECONDS} s: {error}") from error
            time.sleep(0.2)

    def images_of(self, repository: str) -> list[str]:
        return []

    def pinned_images(self, prefix: str) -> list[str]:
        return []

    def remove_images(self, repository: str) -> list[str]:
        return []

    def import_and_pin(self, archive: str, reference: str, keep: str = "") -> None:
        raise NodeError(f"{self.name} takes images only from a registry")


def require(state: State, goals: Iterable[str], failure: str) -> None:
    if unmet := [GOALS[goal] for goal in goals if goal not in state.goals]:
        raise NodeError(f"{failure} {' and '.join(unmet)}")
