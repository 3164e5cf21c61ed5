"""A burst of GPU pods on one node, beside the same pods with no GPU."""

import sys
from collections.abc import Iterator
from statistics import fmean

from ..rows import Row
from .node import TENANTS
from .pods import namespace, running_pods

ORDER = (False, True, True, False)  # whether each burst's pods have a GPU; a steady drift cancels out
ALLOWED_RATIO = 1.15


def rows() -> Iterator[Row]:
    times: dict[bool, list[float]] = {False: [], True: []}
    with namespace():
        for with_gpu in ORDER:
            with running_pods(["sleep", "infinity"], with_gpu=with_gpu) as seconds:
                print(f"{TENANTS} pods with {'a' if with_gpu else 'no'} GPU: {seconds:.1f} s", file=sys.stderr)
                times[with_gpu].append(seconds)
    ours, plain = fmean(times[True]), fmean(times[False])
    yield Row(
        f"{TENANTS} GPU pods on one node, from creation until all run (s)",
        ours,
        plain,
        f"at most {ALLOWED_RATIO} times the same pods with no GPU",
        ours <= ALLOWED_RATIO * plain,
    )
