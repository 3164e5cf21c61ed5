"""Measure the product beside its peers, print the rows and write them as JSON."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from . import (
    REPOSITORY,
    agent,
    agent_calls,
    diagnosis,
    fleet,
    interception,
    interfaces,
    operations,
    packing,
    scheduling,
    site,
)
from .rows import Row, format_table

# A suite is a module with add_arguments(parser) and run(arguments), which yields rows.
SUITES = {
    "shim": interception,
    "scheduling": scheduling,
    "interfaces": interfaces,
    "packing": packing,
    "agent": agent,
    "agent-calls": agent_calls,
    "site": site,
    "fleet": fleet,
    "diagnosis": diagnosis,
    "operations": operations,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suite", action="append", choices=SUITES, help="run only this suite (default: all)")
    parser.add_argument("--output", type=Path, default=REPOSITORY / "build/bench.json")
    for suite in SUITES.values():
        suite.add_arguments(parser)
    arguments = parser.parse_args()

    rows: list[Row] = []
    for name in arguments.suite or SUITES:
        for row in SUITES[name].run(arguments):
            print(f"measured: {row.measure}", file=sys.stderr)
            rows.append(row)
    print(format_table(rows))
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.write_text(json.dumps([asdict(row) for row in rows], indent=2) + "\n")
    return 1 if any(row.met is False for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
