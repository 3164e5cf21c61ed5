"""Check from inside a container that it has its slice of a GPU, and no more."""

import argparse
import os
import sys

from .checks import MIB, run_checks
from .libraries import Failure


def granted_by_environment() -> list[str]:
    """Indexes and `all` name no particular card."""
    return [name for name in os.environ.get("NVIDIA_VISIBLE_DEVICES", "").split(",") if name.startswith("GPU-")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m hami.smoke", description=__doc__)
    parser.add_argument("--memory-mib", type=int, required=True, help="the memory limit of each card")
    parser.add_argument(
        "--cards",
        type=lambda text: text.split(","),
        default=granted_by_environment(),
        help="the granted cards' UUIDs (default: those in NVIDIA_VISIBLE_DEVICES, or else any one card)",
    )
    parser.add_argument("--cores", type=int, help="also check that this forced core limit holds under load")
    arguments = parser.parse_args()
    if arguments.memory_mib <= 0:
        parser.error(f"--memory-mib is {arguments.memory_mib}; give the limit as a positive number")
    if arguments.cores is not None and not 1 <= arguments.cores <= 100:
        parser.error(f"--cores is {arguments.cores}; give a percentage from 1 to 100")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    try:
        for line in run_checks(arguments.memory_mib * MIB, arguments.cards, arguments.cores):
            print(line, flush=True)
    except Failure as failure:
        print(f"Test FAILED: {failure}")
        return 1
    print("Test PASSED")
    return 0


if __name__ == "__main__":
    sys.exit(main())
