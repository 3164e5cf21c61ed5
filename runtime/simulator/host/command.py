"""Break, mend, unload or replace this node's simulated cards."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from . import faults, kernel_module
from .install import add_setup_options, reinstall_driver, setup_from
from .layout import PROGRAM_DIRECTORY
from .setup import read_setup


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="nvidia-simulator", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    xid = actions.add_parser("xid", help="report an Xid error on a card or a MIG instance")
    lose = actions.add_parser("lose", help="make a card fall off the bus")
    heal = actions.add_parser("heal", help="bring a lost card back")
    for action in (xid, lose, heal):
        action.add_argument("card", help="an index or a UUID")
    xid.add_argument("code", type=int)
    actions.add_parser("load", help="make the device nodes and fresh driver state")
    actions.add_parser("unload", help="remove them")
    add_setup_options(actions.add_parser("reinstall", help="load other cards or another driver version"))
    return parser


def run(root: Path, arguments: argparse.Namespace) -> None:
    match arguments.action:
        case "xid":
            faults.raise_xid(root, arguments.card, arguments.code)
        case "lose":
            faults.lose(root, arguments.card)
        case "heal":
            faults.heal(root, arguments.card)
        case "load":
            kernel_module.load(root)
        case "unload":
            kernel_module.unload(root)
        case "reinstall":
            reinstall_driver(root / PROGRAM_DIRECTORY, root, setup_from(read_setup(root).seed, arguments))


def main(root: Path, words: Sequence[str]) -> None:
    try:
        run(root, make_parser().parse_args(words))
    except (LookupError, ValueError, OSError) as error:
        sys.exit(f"nvidia-simulator: {error}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
