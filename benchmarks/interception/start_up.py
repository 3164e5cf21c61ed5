"""How long a container's processes take to start together."""

from collections.abc import Iterator

from ..rows import Row
from .rig import Contender, Rig

ROUNDS = 5
PROCESSES = 32
CONTEXT_MS = 100
ALLOWED_RATIO = 1.5


def rows(rig: Rig) -> Iterator[Row]:
    times = rig.interleaved(
        ROUNDS,
        lambda contender: rig.container(contender, rig.machine(context_ms=CONTEXT_MS)).measure("start", PROCESSES),
    )
    ours, bare = times[Contender.SHIM], times[Contender.NO_SHIM]
    yield Row(
        f"{PROCESSES} processes starting together, {CONTEXT_MS} ms a context (ms)",
        ours,
        times.get(Contender.HAMI_CORE),
        f"at most {ALLOWED_RATIO} times no shim's {bare:.0f}",
        ours <= ALLOWED_RATIO * bare,
    )
