"""The CPU time that interception adds to a call."""

from collections.abc import Iterator

from ..rows import Row
from .rig import Contender, Rig

ROUNDS = 15
LIVE_BLOCKS = (1, 1_000, 100_000)
UNREACHED_CORE_LIMIT = 50  # the kernels are empty
FLAT = 1.5


def added_nanoseconds(rig: Rig, *workload: object, cores: int = 0) -> tuple[float, float | None]:
    """By the shim, and by HAMi-core."""
    times = rig.interleaved(ROUNDS, lambda contender: rig.container(contender, rig.machine(), cores).measure(*workload))
    added = {contender: time - times[Contender.NO_SHIM] for contender, time in times.items()}
    return added[Contender.SHIM], added.get(Contender.HAMI_CORE)


def at_most(value: float, fraction: float, peer: float | None) -> bool | None:
    return None if peer is None else value <= fraction * peer


def launch_rows(rig: Rig) -> Iterator[Row]:
    ours, peer = added_nanoseconds(rig, "launch")
    yield Row("Added to a launch (ns)", ours, peer, "at most half of HAMi-core's", at_most(ours, 1 / 2, peer))
    ours, peer = added_nanoseconds(rig, "launch", cores=UNREACHED_CORE_LIMIT)
    yield Row("Added to a launch under a core cap (ns)", ours, peer, "at most HAMi-core's", at_most(ours, 1, peer))


def allocation_rows(rig: Rig) -> Iterator[Row]:
    added = {live: added_nanoseconds(rig, "allocate", live) for live in LIVE_BLOCKS}
    peers_best = min((peer for _, peer in added.values() if peer is not None), default=None)
    for live, (ours, peer) in added.items():
        measure = f"Added to an allocation and its free, {live:,} live (ns)"
        yield Row(measure, ours, peer, "at most a fifth of HAMi-core's best", at_most(ours, 1 / 5, peers_best))
    (ours_few, peer_few), (ours_many, peer_many) = added[LIVE_BLOCKS[0]], added[LIVE_BLOCKS[-1]]
    growth, peer_growth = ours_many / ours_few, peer_many / peer_few if peer_few and peer_many else None
    measure = f"That cost at {LIVE_BLOCKS[-1]:,} live over {LIVE_BLOCKS[0]} live (ratio)"
    yield Row(measure, growth, peer_growth, f"flat: at most {FLAT}", growth <= FLAT)


def rows(rig: Rig) -> Iterator[Row]:
    yield from launch_rows(rig)
    yield from allocation_rows(rig)
