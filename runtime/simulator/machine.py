"""A private simulated machine in a folder, for tests and benchmarks. It needs no root and no device nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .build import build
from .host import kernel_module
from .host.cards import make_cards
from .host.install import install_driver
from .host.layout import LIBRARY_DIRECTORY, NVIDIA_SMI


@dataclass(frozen=True)
class Machine:
    root: Path
    uuids: list[str]

    @classmethod
    def create(
        cls,
        root: Path,
        cards: Sequence[str] = ("A100-40GB",),
        *,
        context_ms: int = 0,
        context_mib: int | None = None,
        older_driver: bool = False,
    ) -> Self:
        """Install and load a driver under `root`. Plain files stand for /dev/nvidia*; remove one to deny its card."""
        installed = make_cards(root.name, cards, context_ms, context_mib)
        install_driver(build(), root, installed, older_driver)
        kernel_module.load(root, make_node=lambda path, _minor: path.touch())
        return cls(root, [card.uuid for card in installed])

    @property
    def library_dir(self) -> Path:
        return self.root / LIBRARY_DIRECTORY

    @property
    def nvidia_smi(self) -> Path:
        return self.root / NVIDIA_SMI

    @property
    def env(self) -> dict[str, str]:
        """What a process needs in order to find this machine's driver."""
        return {"LD_LIBRARY_PATH": str(self.library_dir)}
