"""How the time and memory of `doctor` and `report` grow from 100 to 1,000 nodes."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .. import REPOSITORY
from ..rows import Row

SMALL, LARGE = 100, 1000
RUNS = 5
# Time leaves out start-up, so linear work grows exactly as the cluster does, and noise needs a margin.
MEASURES = {"milliseconds": ("CPU milliseconds", 1.15), "mib": ("peak MiB", 1)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    from .cluster import record_cluster  # Here, to keep the agent's libraries out of the measured processes.

    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(size)) for size in (SMALL, LARGE)]
        for folder in folders:
            folder.mkdir()
            record_cluster(int(folder.name), folder)
        for command in ("doctor", "report"):
            runs = [[_child(command, folder) for folder in folders] for _ in range(RUNS)]
            for key, (label, margin) in MEASURES.items():
                small, large = (min(figures[key] for figures in of_size) for of_size in zip(*runs, strict=True))
                yield Row(f"{command}: {label} at {SMALL} nodes", small)
                limit = small * LARGE / SMALL * margin
                yield Row(f"{command}: {label} at {LARGE:,} nodes", large, None, f"<= {limit:,.0f}", large <= limit)


def _child(command: str, folder: Path) -> dict[str, float]:
    """A process each, since a peak of memory never comes down."""
    program = [sys.executable, "-m", f"{__name__}.once", command, str(folder)]
    return dict(json.loads(subprocess.run(program, cwd=REPOSITORY, check=True, stdout=subprocess.PIPE).stdout))
