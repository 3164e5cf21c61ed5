"""Put a simulated NVIDIA driver and container toolkit where a Debian host has the real ones."""

import argparse
import shutil
from collections.abc import Callable
from pathlib import Path

from . import kernel_module
from .layout import LIBRARIES, LIBRARY_DIRECTORY, NVIDIA_SMI, PROGRAM_DIRECTORY, RUNTIME_SETTINGS, versioned
from .models import CUDA_VERSIONS, MODELS
from .setup import NVLINK_WIRINGS, Setup, write_setup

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


def install_driver(tree: Path, root: Path, setup: Setup) -> None:
    directory = root / LIBRARY_DIRECTORY
    for name in LIBRARIES:
        file = versioned(name, setup.driver_version)
        copy(tree / "lib" / setup.driver_version / name, directory / file)
        link(directory / name, file)
        link(directory / name.removesuffix(".1"), name)
        for other in CUDA_VERSIONS.keys() - {setup.driver_version}:
            (directory / versioned(name, other)).unlink(missing_ok=True)
    copy(tree / NVIDIA_SMI.name, root / NVIDIA_SMI)
    write_setup(root, setup)


def reinstall_driver(
    tree: Path, root: Path, setup: Setup, make_node: Callable[[Path, int], None] = kernel_module.make_device
) -> None:
    """Gives a running machine other cards or another driver."""
    setup.make_cards()
    kernel_module.unload(root)
    install_driver(tree, root, setup)
    kernel_module.load(root, make_node)


def install_toolkit(tree: Path, root: Path) -> None:
    for source in (tree / "files").rglob("*"):
        path = source.relative_to(tree / "files")
        if source.is_file() and not (path == RUNTIME_SETTINGS and (root / path).exists()):
            copy(source, root / path)
    for source in (*tree.glob("host/*.py"), *tree.glob("lib/*/*.so.1"), tree / NVIDIA_SMI.name):
        copy(source, root / PROGRAM_DIRECTORY / source.relative_to(tree))
    link(root / "etc/systemd/system/multi-user.target.wants" / UNIT, f"../{UNIT}")


def add_setup_options(parser: argparse.ArgumentParser) -> None:
    kinds = f"{', '.join(MODELS)}, MODEL:PROFILE+PROFILE for MIG, or custom:NAME:MIB"
    parser.add_argument("--cards", required=True, help=f"comma-separated: {kinds}")
    parser.add_argument("--driver-version", choices=list(CUDA_VERSIONS))
    parser.add_argument("--numa-nodes", type=int, help="how many NUMA nodes the cards are spread over, in order")
    parser.add_argument("--nvlink", choices=NVLINK_WIRINGS, help="how the cards that have NVLink are joined")
    parser.add_argument("--context-ms", type=int, help="how long creating a context takes")


def setup_from(seed: str, arguments: argparse.Namespace) -> Setup:
    given = {name: value for name, value in vars(arguments).items() if name in Setup._fields and value is not None}
    return Setup(**{**given, "seed": seed})


def main(tree: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, required=True, help="the machine's root directory")
    parser.add_argument("--seed", required=True, help="text that the cards' UUIDs derive from, such as the node's name")
    add_setup_options(parser)
    arguments = parser.parse_args()
    setup = setup_from(arguments.seed, arguments)
    try:
        setup.make_cards()
    except ValueError as error:
        parser.error(str(error))
    install_driver(tree, arguments.root, setup)
    install_toolkit(tree, arguments.root)
