"""Put a simulated NVIDIA driver and container toolkit where a Debian host has the real ones."""

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path

from .cards import MODELS, Card, make_cards, write_cards
from .layout import LIBRARIES, LIBRARY_DIRECTORY, NVIDIA_SMI, PROGRAM_DIRECTORY

UNIT = "nvidia-simulator.service"


def copy(source: Path, target: Path) -> None:
    # Running processes may have the old file mapped, so it is replaced and never written to.
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy(source, target)


def link(path: Path, target: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def install_driver(tree: Path, root: Path, cards: Sequence[Card], older: bool = False) -> None:
    for name in LIBRARIES:
        copy(tree / "lib" / ("older" if older else "current") / name, root / LIBRARY_DIRECTORY / name)
        link(root / LIBRARY_DIRECTORY / name.removesuffix(".1"), name)
    copy(tree / NVIDIA_SMI.name, root / NVIDIA_SMI)
    write_cards(root, cards)


def install_toolkit(tree: Path, root: Path) -> None:
    for source in (tree / "files").rglob("*"):
        if source.is_file():
            copy(source, root / source.relative_to(tree / "files"))
    for source in (tree / "host").glob("*.py"):
        copy(source, root / PROGRAM_DIRECTORY / "host" / source.name)
    link(root / "etc/systemd/system/multi-user.target.wants" / UNIT, f"../{UNIT}")


def main(tree: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, required=True, help="the machine's root directory")
    parser.add_argument("--seed", required=True, help="text that the cards' UUIDs derive from, such as the node's name")
    parser.add_argument("--cards", required=True, help=f"comma-separated models, from {', '.join(MODELS)}")
    parser.add_argument("--context-ms", type=int, default=0, help="how long creating a context takes")
    parser.add_argument("--older-driver", action="store_true", help="a driver that ends at CUDA 11.0")
    arguments = parser.parse_args()
    try:
        cards = make_cards(arguments.seed, arguments.cards.split(","), arguments.context_ms)
    except ValueError as error:
        parser.error(str(error))
    install_driver(tree, arguments.root, cards, arguments.older_driver)
    install_toolkit(tree, arguments.root)
