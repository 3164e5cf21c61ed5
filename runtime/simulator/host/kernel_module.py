"""What loading and unloading NVIDIA's kernel module would do: device nodes, and fresh driver state."""

import argparse
import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

from .cards import read_cards
from .injection import device_nodes
from .layout import DEVICE_MAJOR, STATE_BYTES, STATE_DIRECTORY


def make_device(path: Path, minor: int) -> None:
    os.mknod(path, stat.S_IFCHR, os.makedev(DEVICE_MAJOR, minor))


def is_loaded(root: Path) -> bool:
    return (root / STATE_DIRECTORY).exists()


def load(root: Path, make_node: Callable[[Path, int], None] = make_device) -> None:
    unload(root)
    directory = root / STATE_DIRECTORY
    directory.mkdir(parents=True)
    (directory / "cards").write_text("".join(card.driver_line() for card in read_cards(root)))
    with (directory / "state").open("wb") as state:
        state.truncate(STATE_BYTES)
    (directory / "state").chmod(0o666)
    (root / "dev").mkdir(exist_ok=True)
    for node in device_nodes(read_cards(root)):
        make_node(root / node.path, node.minor)
        (root / node.path).chmod(0o666)


def unload(root: Path) -> None:
    for node in device_nodes(read_cards(root)):
        (root / node.path).unlink(missing_ok=True)
    if is_loaded(root):
        shutil.rmtree(root / STATE_DIRECTORY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["load", "unload"])
    action = load if parser.parse_args().action == "load" else unload
    action(Path("/"))


if __name__ == "__main__":
    main()
