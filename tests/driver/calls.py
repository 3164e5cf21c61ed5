"""Short forms of NVIDIA's Python bindings."""

import ctypes
import subprocess
import sys

from cuda.bindings import driver as cu

from hami.smoke.kernels import PTX

MIB = 1 << 20
PAGE = 2 * MIB
MILLISECOND = 1_000_000
GLOBAL = cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_GLOBAL
RELAXED = cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED


def outcome(answer):
    """A call's result without its prefix: SUCCESS, OUT_OF_MEMORY and so on."""
    code = answer[0] if isinstance(answer, tuple) else cu.CUresult(answer)
    return code.name.removeprefix("CUDA_").removeprefix("ERROR_")


def ok(answer):
    assert outcome(answer) == "SUCCESS"
    return answer[1] if len(answer) == 2 else answer[1:]


def used():
    free, total = ok(cu.cuMemGetInfo())
    return total - free


class Meter:
    """The card's memory taken since the meter was made."""

    def __init__(self):
        self.start = used()

    @property
    def mib(self):
        return (used() - self.start) / MIB


def kernel(name):
    return ok(cu.cuModuleGetFunction(ok(cu.cuModuleLoadData(PTX + b"\0")), name.encode()))


def launch(spin, milliseconds, stream=0):
    arguments = ((int(milliseconds * MILLISECOND),), (ctypes.c_uint64,))
    return cu.cuLaunchKernel(spin, 1, 1, 1, 1, 1, 1, 0, stream, arguments, 0)


def write(address, data):
    ok(cu.cuMemcpyHtoD(address, data, len(data)))


def read(address, size):
    data = bytearray(size)
    ok(cu.cuMemcpyDtoH(data, address, size))
    return bytes(data)


def pinned(properties, kind=cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE):
    """Fills in pool or allocation properties for the first device, or for the host's first NUMA node."""
    field = "type" if isinstance(properties, cu.CUmemAllocationProp) else "allocType"
    setattr(properties, field, cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED)
    properties.location.type = kind
    return properties


def start_python(code, **options):
    """Another process, with libcuda loaded as `cuda`."""
    preamble = "import ctypes, os, sys\ncuda = ctypes.CDLL('libcuda.so.1')\n"
    return subprocess.Popen([sys.executable, "-c", preamble + code], stdout=subprocess.PIPE, text=True, **options)
