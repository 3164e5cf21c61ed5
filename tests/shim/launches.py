"""Every way to launch work. Each function returns a call that queues `spin` once; `graph` queues it ten times."""

import ctypes
import itertools
from ctypes import c_uint64
from functools import partial

from hami.smoke.kernels import PTX
from tests.shim.driver_calls import NON_BLOCKING, packed

GRAPH_KERNELS = 10


class Spin:
    def __init__(self, cuda, nanoseconds):
        self.function = cuda.new.cuModuleGetFunction(cuda.new.cuModuleLoadData(PTX), b"spin")
        self.parameters = ctypes.pointer(ctypes.pointer(c_uint64(nanoseconds)))

    def on(self, stream):
        return self.function, 1, 1, 1, 1, 1, 1, 0, stream, self.parameters


def kernel(cuda, spin):
    return partial(cuda.cuLaunchKernel, *spin.on(None), None)


def per_thread(cuda, spin):
    return partial(cuda.cuLaunchKernel_ptsz, *spin.on(None), None)


def extended(cuda, spin):
    configuration = packed("7IPPI0P", 1, 1, 1, 1, 1, 1, 0, cuda.new.cuStreamCreate(NON_BLOCKING), 0, 0)
    return partial(cuda.cuLaunchKernelEx, configuration, spin.function, spin.parameters, None)


def cooperative(cuda, spin):
    return partial(cuda.cuLaunchCooperativeKernel, *spin.on(None))


def multi_device(cuda, spin):
    stream = cuda.new.cuStreamCreate(NON_BLOCKING)

    def launch():
        launches = packed("P7IPP", *spin.on(stream)[:-1], ctypes.addressof(spin.parameters.contents))
        cuda.cuLaunchCooperativeKernelMultiDevice(launches, 1, 0)

    return launch


def graph(cuda, spin):
    stream = cuda.new.cuStreamCreate(NON_BLOCKING)
    cuda.cuStreamBeginCapture_v2(stream, 0)
    for _ in range(GRAPH_KERNELS):
        cuda.cuLaunchKernel(*spin.on(stream), None)
    return partial(cuda.cuGraphLaunch, cuda.new.cuGraphInstantiateWithFlags(cuda.end_capture(stream), 0), stream)


def several_streams(cuda, spin):
    """Blocking streams, with the legacy stream between them, so that no two kernels overlap."""
    streams = itertools.cycle([stream for _ in range(4) for stream in (cuda.new.cuStreamCreate(0), None)])
    return lambda: cuda.cuLaunchKernel(*spin.on(next(streams)), None)


def new_streams(cuda, spin):
    """Each stream is destroyed while its kernel runs."""

    def launch():
        stream = cuda.new.cuStreamCreate(NON_BLOCKING)
        cuda.cuLaunchKernel(*spin.on(stream), None)
        cuda.cuStreamDestroy_v2(stream)

    return launch


def synchronised(cuda, spin):
    return lambda: (cuda.cuLaunchKernel(*spin.on(None), None), cuda.cuStreamSynchronize(None))


def copied_back(cuda, spin):
    """The host waits inside a copy, as it does for a tensor's value."""
    source, target = cuda.new.cuMemAlloc_v2(8), ctypes.create_string_buffer(8)
    return lambda: (cuda.cuLaunchKernel(*spin.on(None), None), cuda.cuMemcpyDtoH_v2(target, source, 8))


def beside_a_capture(cuda, spin):
    stream, captured = (cuda.new.cuStreamCreate(NON_BLOCKING) for _ in range(2))

    def launch():
        cuda.cuStreamBeginCapture_v2(captured, 0)
        cuda.cuLaunchKernel(*spin.on(stream), None)
        cuda.cuLaunchKernel(*spin.on(captured), None)
        cuda.cuGraphDestroy(cuda.end_capture(captured))

    return launch


def legacy(cuda, spin):
    """The launches of CUDA 3, in turns. The simulator has no cuParamSetv, so only a real card runs this."""
    cuda.cuFuncSetBlockShape(spin.function, 1, 1, 1)
    cuda.cuParamSetv(spin.function, 0, spin.parameters.contents, 8)
    cuda.cuParamSetSize(spin.function, 8)
    calls = itertools.cycle([(cuda.cuLaunch,), (cuda.cuLaunchGrid, 1, 1), (cuda.cuLaunchGridAsync, 1, 1, None)])

    def launch():
        call, *arguments = next(calls)
        call(spin.function, *arguments)

    return launch


STYLES = {
    function.__name__: function
    for function in (
        *(kernel, per_thread, extended, cooperative, multi_device, graph),
        *(several_streams, new_streams, synchronised, copied_back, beside_a_capture),
    )
}
HARDWARE_STYLES = STYLES | {"legacy": legacy}
