"""The node agent on the lab: how it slows a burst of pods, and what it costs when idle."""

import argparse
from collections.abc import Iterator

from ..rows import Row
from . import burst, idle
from .node import eight_card_node

PARTS = {"burst": burst.rows, "idle": idle.rows}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent-part", action="append", choices=PARTS, help="run only this part (default: all)")
    parser.add_argument("--agent-injection", metavar="MODE", help="a deviceListStrategy (default: what site chooses)")


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    with eight_card_node(arguments.agent_injection):
        for part in arguments.agent_part or PARTS:
            yield from PARTS[part]()
