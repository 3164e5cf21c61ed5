"""Every interface of the scheduler's process, in a mixed cluster of the usual size and in one ten times as large."""

import argparse
from collections.abc import Iterator

import uvloop

from ..rows import Row
from .session import measure

USUAL, FACTOR = 100, 10
NOISE = 1.5  # The larger cluster also outgrows the CPU's caches.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--usual-nodes", type=int, default=USUAL, help="of the interfaces suite (default: %(default)s)")


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    usual, large = arguments.usual_nodes, arguments.usual_nodes * FACTOR
    at_usual, at_large = (uvloop.run(measure(size)) for size in (usual, large))
    for name, small in at_usual.items():
        limit = small * FACTOR * NOISE
        yield Row(f"{name}, {usual:,} nodes", small)
        yield Row(f"{name}, {large:,} nodes", at_large[name], None, f"<= {limit:,.1f}", at_large[name] <= limit)
