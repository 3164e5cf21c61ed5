"""The CUDA driver through ctypes, which starts far sooner than NVIDIA's bindings do."""

import ctypes
import struct
from ctypes import byref, c_size_t, c_uint64, c_void_p

PINNED, DEVICE, HOST_NUMA = 1, 1, 3
NON_BLOCKING = 1


class CudaError(Exception):
    def __init__(self, function, code):
        super().__init__(f"{function} returned {code}")
        self.code = code


def packed(layout, *fields, size=0):
    """A C structure with native alignment, padded with zeros to `size`."""
    data = struct.pack(layout, *fields)
    return ctypes.create_string_buffer(data, max(size, len(data)))


def pool_properties(device=0):
    return struct.pack("iiii", PINNED, 0, DEVICE, device).ljust(88, b"\0")


class Driver:
    """`driver.cuMemFree_v2(pointer)` raises on failure; `driver.new.cuMemAlloc_v2(size)` returns what it made."""

    def __init__(self):
        self.library = ctypes.CDLL("libcuda.so.1")
        self.new = _Maker(self)

    def code(self, function, *arguments):
        # Every integer goes as 64 bits, which also suits a narrower parameter on both architectures.
        return getattr(self.library, function)(*(c_uint64(a) if isinstance(a, int) else a for a in arguments))

    def __getattr__(self, function):
        def call(*arguments):
            if code := self.code(function, *arguments):
                raise CudaError(function, code)

        return call

    def memory(self):
        free, total = c_size_t(), c_size_t()
        self.cuMemGetInfo_v2(byref(free), byref(total))
        return free.value, total.value

    def end_capture(self, stream):
        graph = c_void_p()
        self.cuStreamEndCapture(stream, byref(graph))
        return graph.value


class _Maker:
    def __init__(self, driver):
        self._driver = driver

    def __getattr__(self, function):
        def call(*arguments):
            made = c_uint64()
            getattr(self._driver, function)(byref(made), *arguments)
            return made.value

        return call
