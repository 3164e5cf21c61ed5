"""What each container runs: it notes what it really sees, holds its cards for a while, and notes when it lets go."""

import ctypes
import os
import signal
import sys
import time


def read(path):
    with open(path) as file:  # noqa: PTH123 (pathlib would double the time that this program takes)
        return file.read()


def note(**facts):
    # The lab's nodes share a kernel, and so this clock.
    line = {"pod": os.environ["POD_UID"], "container": sys.argv[1], "at": time.monotonic(), **facts}
    os.write(os.open("/reports/lines", os.O_WRONLY | os.O_APPEND | os.O_CREAT), f"{line!r}\n".encode())


def use_cards():
    """MiB by UUID, as CUDA shows them. A context on each gives the agent a process to measure."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return {}
    count, size, uuid, cards = ctypes.c_int(), ctypes.c_size_t(), ctypes.create_string_buffer(16), {}
    cuda.cuInit(0)
    cuda.cuDeviceGetCount(ctypes.byref(count))
    for index in range(count.value):
        cuda.cuDeviceGetUuid(uuid, index)
        cuda.cuDeviceTotalMem_v2(ctypes.byref(size), index)
        cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), index)
        text = uuid.raw.hex()
        cards[f"GPU-{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"] = size.value >> 20
    return cards


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
mounts = [line.split() for line in read("/proc/self/mountinfo").splitlines()]
directory = next((mount[3].rpartition("/")[2] for mount in mounts if mount[4] == "/usr/local/vgpu"), None)
limits = [line.split() for line in read("/usr/local/vgpu/limits").splitlines()] if directory else []
note(
    memory=use_cards(),
    cores={row[1]: int(row[3]) for row in limits if row[0] == "card"},
    devices=sorted(name for name in os.listdir("/dev") if name.removeprefix("nvidia").isdigit()),  # noqa: PTH208
    directory=directory,
)
signal.sigtimedwait([signal.SIGTERM], float(sys.argv[2]))
note(ended=True)
