"""Measure the scheduler alone. Each run's rate and CPU seconds go to standard error."""

import argparse
import sys

from ..rows import format_table
from . import add_arguments, run


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scheduling", description=__doc__)
    add_arguments(parser, part_option="--only")
    parser.add_argument("--quick", action="store_true", help="one round, for tuning")
    arguments = parser.parse_args()
    try:
        rows = list(run(arguments, arguments.quick))
    except KeyboardInterrupt:
        return 130
    print(format_table(rows))
    return 1 if any(row.met is False for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
