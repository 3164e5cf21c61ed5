"""A private simulated machine in a folder, for tests and benchmarks. It needs no root and no device nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .build import build
from .host import faults, kernel_module
from .host.install import install_driver, reinstall_driver
from .host.layout import LIBRARY_DIRECTORY, NVIDIA_SMI
from .host.models import CURRENT_DRIVER, OLDEST_DRIVER
from .host.setup import Setup, read_cards, read_setup


def _plain_file(path: Path, _device_number: int) -> None:
    path.touch()


@dataclass(frozen=True)
class Machine:
    root: Path

    @classmethod
    def create(
        cls,
        root: Path,
        cards: Sequence[str] = ("A100-40GB",),
        *,
        numa_nodes: int = 1,
        nvlink: str = "none",
        context_ms: int = 0,
        context_mib: int | None = None,
        older_driver: bool = False,
    ) -> Self:
        """Install and load a driver under `root`. Plain files stand for /dev/nvidia*; remove one to deny its card."""
        version = OLDEST_DRIVER if older_driver else CURRENT_DRIVER
        setup = Setup(root.name, ",".join(cards), version, numa_nodes, nvlink, context_ms, context_mib)
        install_driver(build(), root, setup)
        kernel_module.load(root, _plain_file)
        return cls(root)

    def reinstall(self, cards: Sequence[str], driver_version: str = CURRENT_DRIVER) -> None:
        setup = read_setup(self.root)._replace(cards=",".join(cards), driver_version=driver_version)
        reinstall_driver(build(), self.root, setup, _plain_file)

    def raise_xid(self, card: int | str, code: int) -> None:
        faults.raise_xid(self.root, str(card), code)

    def lose(self, card: int | str) -> None:
        faults.lose(self.root, str(card))

    def heal(self, card: int | str) -> None:
        faults.heal(self.root, str(card))

    @property
    def uuids(self) -> list[str]:
        return [card.uuid for card in read_cards(self.root)]

    @property
    def mig_uuids(self) -> list[str]:
        return [instance.uuid for card in read_cards(self.root) for instance in card.instances]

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
