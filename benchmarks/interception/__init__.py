"""The shim on the simulated driver, beside no shim and beside HAMi-core."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..rows import Row
from . import calls, shares, start_up
from .rig import Rig

PARTS = {"calls": calls.rows, "start-up": start_up.rows, "shares": shares.rows}


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file; give the path of HAMi-core's libvgpu.so")
    return Path(text).resolve()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hami-core", type=existing_file, metavar="PATH", help="HAMi-core's libvgpu.so, as a peer")
    parser.add_argument("--shim-part", action="append", choices=PARTS, help="run only this part (default: all)")


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        rig = Rig(Path(directory), arguments.hami_core)
        for part in arguments.shim_part or PARTS:
            yield from PARTS[part](rig)
