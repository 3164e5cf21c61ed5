"""Each check returns its line of the report, or raises Failure."""

import time
from array import array
from collections.abc import Collection, Iterator
from ctypes import c_uint32, c_uint64, c_void_p

from .libraries import Cuda, Failure, Nvml

MIB = 1 << 20
PAGE = 2 * MIB
VECTOR_LENGTH = 50_000
THREADS_PER_BLOCK = 256
KERNEL_SECONDS = 0.002
KERNELS_PER_BATCH = 10
WARM_UP_SECONDS = 0.5  # spends the credit that an idle container has saved
LOAD_SECONDS = 3.0
SHARE_TOLERANCE = 5  # points
NO_SHIM_HINT = "check that /etc/ld.so.preload names /usr/local/vgpu/libvgpu.so in the container"


def check_cards(visible: dict[str, Collection[str]], granted: Collection[str]) -> str:
    """With no `granted` cards named, any one card is right."""
    for library, cards in visible.items():
        if (sorted(cards) != sorted(granted)) if granted else (len(cards) != 1):
            raise Failure(
                f"{library} shows {', '.join(cards) or 'no card'}, but the grant is {', '.join(granted) or 'one card'}"
            )
    return f"visibility: CUDA and NVML show only the granted {'cards' if len(granted) > 1 else 'card'}"


def check_total(totals: dict[str, int], limit: int) -> str:
    for source, total in totals.items():
        if total != limit:
            raise Failure(f"{source} shows {total // MIB} MiB, not the limit of {limit // MIB} MiB; {NO_SHIM_HINT}")
    return f"total memory: CUDA and NVML show {limit // MIB} MiB"


def check_allocations(cuda: Cuda, limit: int) -> Iterator[str]:
    free, _ = cuda.free_and_total()
    under = max(free // 2 // PAGE, 1) * PAGE
    if cuda.allocate(under) is None:
        raise Failure(f"an allocation of {under // MIB} MiB was refused with {free // MIB} MiB of the limit free")
    yield f"under the limit: {under // MIB} MiB allocated"
    # Only the sum passes the limit, so a check of each request alone would let this through.
    over = limit - under + PAGE
    if cuda.allocate(over) is not None:
        raise Failure(f"{(under + over) // MIB} MiB were allocated under a limit of {limit // MIB} MiB; {NO_SHIM_HINT}")
    yield f"over the limit: {over // MIB} MiB more refused"


def check_vector_addition(cuda: Cuda) -> Iterator[str]:
    left, right, expected = (
        array("f", range(0, step * VECTOR_LENGTH, step)).tobytes()  # whole numbers, so the sums are exact
        for step in (1, 2, 3)
    )
    addresses = [cuda.upload(data) for data in (left, right, bytes(len(expected)))]
    if cuda.download(addresses[0], len(left)) != left:
        raise Failure("bytes copied to the card came back changed")
    yield f"copy: {len(left)} bytes went to the card and came back"
    blocks = -(-VECTOR_LENGTH // THREADS_PER_BLOCK)
    cuda.launch(cuda.kernel("vector_add"), blocks, THREADS_PER_BLOCK, *addresses, c_uint32(VECTOR_LENGTH))
    cuda.synchronize()
    if cuda.is_simulated:
        yield "vector addition: not run, because the simulated driver executes no kernel"
    elif cuda.download(addresses[2], len(expected)) == expected:
        yield f"vector addition: {VECTOR_LENGTH} sums are right"
    else:
        raise Failure("the vector addition gave wrong sums")


def share_taken(cuda: Cuda, spin: c_void_p, seconds: float) -> float:
    """The percentage of the card's time that a program gets when it wants all of it."""
    start, busy = time.monotonic(), 0.0
    while (elapsed := time.monotonic() - start) < seconds:
        for _ in range(KERNELS_PER_BATCH):
            cuda.launch(spin, 1, 1, c_uint64(round(KERNEL_SECONDS * 1e9)))
        cuda.synchronize()
        busy += KERNELS_PER_BATCH * KERNEL_SECONDS
    return 100 * busy / elapsed


def check_cores(cuda: Cuda, cores: int) -> str:
    spin = cuda.kernel("spin")
    share_taken(cuda, spin, WARM_UP_SECONDS)
    share = share_taken(cuda, spin, LOAD_SECONDS)
    # A busy neighbour can leave less than the limit, so only an excess is a failure.
    if share > cores + SHARE_TOLERANCE:
        raise Failure(
            f"a full load took {share:.0f}% of the card's time under a limit of {cores}%; "
            "check that the container has a core limit and GPU_CORE_UTILIZATION_POLICY=force"
        )
    return f"core limit: a full load took {share:.0f}% of the card's time under a limit of {cores}%"


def run_checks(limit: int, granted: Collection[str], cores: int | None) -> Iterator[str]:
    cuda = Cuda()
    uuids, nvml_totals = cuda.uuids(), Nvml().total_memory_by_uuid()
    yield f"cards: {','.join(uuids)}"
    yield check_cards({"CUDA": uuids, "NVML": nvml_totals}, granted)
    for device, uuid in enumerate(uuids):
        with cuda.context(device):
            totals = {
                "cuDeviceTotalMem": cuda.total_memory(device),
                "cuMemGetInfo": cuda.free_and_total()[1],
                "NVML": nvml_totals[uuid],
            }
            yield check_total(totals, limit)
            yield from check_allocations(cuda, limit)
            yield from check_vector_addition(cuda)
            if cores is not None:
                yield check_cores(cuda, cores)
