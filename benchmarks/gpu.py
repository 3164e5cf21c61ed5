"""PyTorch on a real, idle GPU: with no shim, under build/libvgpu.so, and under HAMi-core."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from . import REPOSITORY
from .interception import existing_file
from .interception.rig import Contender, figure_of, limited
from .interception.shares import TOLERANCE
from .rows import Row, format_table

# The host's hiccups only ever slow a step, so an uncapped one is timed at its best.
FASTEST_STEP = "from tests.gpu.training import *; print(min(seconds_per_step(0.2) for _ in range(15)))"
CAPPED_STEP = "from tests.gpu.training import *; seconds_per_step(6); print(seconds_per_step(6))"
CONTEXT = """
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
print(cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0))
"""
ROUNDS = 2
PROCESSES = 16
CAPS = (30, 70)


class Card:
    def __init__(self, scratch: Path, hami_core: Path) -> None:
        query = ["nvidia-smi", "--id=0", "--query-gpu=uuid", "--format=csv,noheader"]
        self.uuid = subprocess.check_output(query, text=True).strip()
        self.scratch = scratch
        self.libraries = {Contender.SHIM: REPOSITORY / "build/libvgpu.so", Contender.HAMI_CORE: hami_core}

    def run(self, contender: Contender, program: str, cores: int = 0, copies: int = 1) -> list[float]:
        """What each process of one new container prints."""
        directory = Path(tempfile.mkdtemp(dir=self.scratch))
        env = os.environ | limited(contender, self.libraries.get(contender), directory, self.uuid, cores)
        command, pipe = [sys.executable, "-c", program], subprocess.PIPE
        processes = [
            subprocess.Popen(command, env=env, cwd=REPOSITORY, stdout=pipe, stderr=pipe, text=True)
            for _ in range(copies)
        ]
        return [figure_of(process) for process in processes]

    def step_seconds(self, contender: Contender, cores: int = 0) -> float:
        return self.run(contender, CAPPED_STEP if cores else FASTEST_STEP, cores)[0]

    def start_seconds(self, contender: Contender) -> float:
        began = time.monotonic()
        if any(codes := self.run(contender, CONTEXT, copies=PROCESSES)):
            raise RuntimeError(f"under {contender.value}, creating contexts returned {codes}")
        return time.monotonic() - began


def rows(card: Card) -> Iterator[Row]:
    def best(turns: list[list[float]]) -> list[float]:
        return [min(column) for column in zip(*turns, strict=True)]

    bare, ours, peer = best([[card.step_seconds(each) for each in Contender] for _ in range(ROUNDS)])
    measure = f"A training step of {1000 * bare:.2f} ms, under a memory limit (%)"
    yield Row(measure, 100 * ours / bare, 100 * peer / bare, "at most 101", ours <= 1.01 * bare)
    for cap in CAPS:
        ours, peer = (100 * bare / card.step_seconds(each, cap) for each in card.libraries)
        yield Row(
            f"Its share under a cap of {cap} (%)", ours, peer, f"within {TOLERANCE}", abs(ours - cap) <= TOLERANCE
        )
    bare, ours, peer = best([[card.start_seconds(each) for each in Contender] for _ in range(ROUNDS)])
    measure = f"{PROCESSES} processes starting together (s)"
    yield Row(measure, ours, peer, f"at most 1.5 times no shim's {bare:.1f}", ours <= 1.5 * bare)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--hami-core", type=existing_file, required=True, metavar="PATH", help="its libvgpu.so")
    hami_core = parser.parse_args().hami_core
    measured = []
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows(Card(Path(scratch), hami_core)):
            print(f"measured: {row}", file=sys.stderr)
            measured.append(row)
    print(format_table(measured))
    return int(not all(row.met for row in measured))


if __name__ == "__main__":
    sys.exit(main())
