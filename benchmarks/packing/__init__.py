"""GPU allocated by the `pack` policy on Alibaba's trace, beside the figures published with FGD."""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ..rows import Row
from . import trace
from .baselines import BestFit
from .product import Product
from .replay import Allocated, Cluster, Policy, replay

SEEDS = range(42, 52)
BEST_FIT_TOLERANCE = 0.5


class Published(NamedTuple):
    fgd: Allocated
    best_fit: float  # At 130%.


# Means of ten seeds in analysis_allo_discrete.csv of github.com/hkust-adsl/kubernetes-scheduler-simulator.
PUBLISHED = {
    "default": Published(Allocated(95.23, 95.39), 93.08),
    "gpushare100": Published(Allocated(86.64, 86.90), 85.01),
    "multigpu20": Published(Allocated(95.53, 95.65), 93.93),
    "multigpu40": Published(Allocated(96.91, 96.99), 95.23),
    "gpuspec33": Published(Allocated(87.84, 94.55), 93.09),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pod-list", action="append", choices=PUBLISHED, help="replay only this list (default: all)")
    parser.add_argument("--packing-baselines", action="store_true", help="also replay the policies beside pack")


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    corpus = os.environ.get("HAMI_CORPUS")
    for name in arguments.pod_list or PUBLISHED:
        if corpus:
            yield from _rows(Path(corpus, "trace"), name, arguments.packing_baselines)
        else:
            yield Row(f"{name}: not replayed without HAMI_CORPUS", 0, PUBLISHED[name].fgd.at_130, "above FGD", None)


def _rows(folder: Path, name: str, with_baselines: bool) -> Iterator[Row]:
    nodes, pods = trace.read_nodes(folder), trace.read_pods(folder, name)
    fgd, published_best_fit = PUBLISHED[name]

    def measure(policy_for: Callable[[Cluster], Policy]) -> tuple[Allocated, float]:
        """The mean over the seeds, and a replay's CPU seconds."""
        start = time.thread_time()
        results = [replay(policy_for, nodes, pods, seed) for seed in SEEDS]
        return Allocated(*map(fmean, zip(*results, strict=True))), (time.thread_time() - start) / len(SEEDS)

    pack, pack_seconds = measure(partial(Product, policy="pack", places_every_pod=True))
    for load, ours, theirs in zip((100, 130), pack, fgd, strict=True):
        yield Row(f"{name}: % of GPU allocated by pack at {load}% load", ours, theirs, "above FGD", ours > theirs)
    ceiling = trace.ceiling(pods, trace.capacity_of(nodes))
    yield Row(f"{name}: ceiling on that, beside half FGD's waste", ceiling, (100 + fgd.at_130) / 2)
    if not with_baselines:
        return

    gpu_pods_only, _ = measure(partial(Product, policy="pack", places_every_pod=False))
    for load, ours, theirs in zip((100, 130), gpu_pods_only, fgd, strict=True):
        yield Row(f"{name}: % by pack at {load}%, other pods by kube-scheduler's scores", ours, theirs)
    binpack, binpack_seconds = measure(partial(Product, policy="binpack", places_every_pod=False))
    yield Row(f"{name}: % by binpack at 130%, other pods likewise", binpack.at_130, fgd.at_130)
    yield Row(f"{name}: CPU seconds a replay, pack beside binpack", pack_seconds, binpack_seconds)
    best_fit = measure(BestFit)[0].at_130
    yield Row(
        f"{name}: % by BestFit at 130%, beside its published figure",
        best_fit,
        published_best_fit,
        f"within {BEST_FIT_TOLERANCE}",
        abs(best_fit - published_best_fit) <= BEST_FIT_TOLERANCE,
    )
