"""What the agent costs on a full node where nothing changes."""

from collections.abc import Iterator

from lab.commands import retry

from ..rows import Row
from .node import CARDS, TENANTS, on_worker
from .pods import namespace, running_pods

SETTLING_SECONDS = 10
WINDOW_SECONDS = 60
ALLOWED_MIB = 120
ALLOWED_CPU_PERCENT = 1

HOLD_A_CONTEXT = """
import ctypes, signal
cuda, context, block = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(1 << 30)) == 0
signal.pause()
"""
ALL_HOLD_ONE = f"test $(nvidia-smi | grep -c ' C  *python3') = {TENANTS}"
# Prints the clock ticks in a second, the CPU ticks before and after (children's included), and the peak resident KiB.
WATCH_THE_AGENT = f"""
set -e
agent=/proc/$(pgrep --oldest --full '^[^ ]*python3 -m hami[.]agent ')
ticks() {{ awk '{{ print $14 + $15 + $16 + $17 }}' $agent/stat; }}
getconf CLK_TCK
sleep {SETTLING_SECONDS}; ticks
sleep {WINDOW_SECONDS}; ticks
awk '/^VmHWM/ {{ print $2 }}' $agent/status
"""


def rows() -> Iterator[Row]:
    with namespace(), running_pods(["python3", "-S", "-c", HOLD_A_CONTEXT], with_gpu=True):
        retry(lambda: on_worker(ALL_HOLD_ONE), goal="every tenant to hold a CUDA context", seconds=60)
        ticks_a_second, before, after, peak_kib = map(int, on_worker(WATCH_THE_AGENT).split())
    setting = f"{len(CARDS)} cards and {TENANTS} tenants"
    mib, percent = peak_kib / 1024, 100 * (after - before) / ticks_a_second / WINDOW_SECONDS
    yield Row(f"Agent's peak resident memory, {setting} (MiB)", mib, None, f"under {ALLOWED_MIB}", mib < ALLOWED_MIB)
    yield Row(
        f"Agent's idle CPU, {setting} (% of a core)",
        percent,
        None,
        f"under {ALLOWED_CPU_PERCENT}",
        percent < ALLOWED_CPU_PERCENT,
    )
