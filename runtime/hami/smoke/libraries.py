"""The few calls that the checks make to the CUDA driver and to NVML."""

import ctypes
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p

from .kernels import PTX

CUDA_ERROR_OUT_OF_MEMORY = 2
NVML_UUID_BYTES = 96


class Failure(Exception):
    """Why the test failed, in words for its last line."""


def load(name: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(name)
    except OSError as error:
        raise Failure(
            f"{error}; the container got no driver, so check its RuntimeClass and the node's container toolkit"
        ) from error


class Cuda:
    def __init__(self) -> None:
        self.library = load("libcuda.so.1")
        self.call("cuInit", 0)

    @property
    def is_simulated(self) -> bool:
        return hasattr(self.library, "simulatedDriver")

    def call(self, function: str, *arguments: object) -> None:
        self.check(function, self.library[function](*arguments))

    def check(self, function: str, result: int) -> None:
        if result:
            name = c_char_p()
            self.library.cuGetErrorName(result, byref(name))
            raise Failure(f"{function} returned {name.value.decode() if name.value else result}")

    def uuids(self) -> list[str]:
        count = c_int()
        self.call("cuDeviceGetCount", byref(count))
        return [self.uuid(device) for device in range(count.value)]

    def uuid(self, device: int) -> str:
        raw = ctypes.create_string_buffer(16)
        self.call("cuDeviceGetUuid", raw, device)
        return f"GPU-{uuid.UUID(bytes=raw.raw)}"

    def total_memory(self, device: int) -> int:
        total = c_size_t()
        self.call("cuDeviceTotalMem_v2", byref(total), device)
        return total.value

    @contextmanager
    def context(self, device: int) -> Iterator[None]:
        """Leaving it frees whatever was allocated or loaded inside."""
        context = c_void_p()
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)
        yield
        self.call("cuDevicePrimaryCtxRelease_v2", device)

    def free_and_total(self) -> tuple[int, int]:
        free, total = c_size_t(), c_size_t()
        self.call("cuMemGetInfo_v2", byref(free), byref(total))
        return free.value, total.value

    def allocate(self, size: int) -> c_uint64 | None:
        """None when the answer is out-of-memory."""
        address = c_uint64()
        result = self.library.cuMemAlloc_v2(byref(address), c_size_t(size))
        if result == CUDA_ERROR_OUT_OF_MEMORY:
            return None
        self.check("cuMemAlloc", result)
        return address

    def upload(self, data: bytes) -> c_uint64:
        address = self.allocate(len(data))
        if address is None:
            raise Failure(f"an allocation of {len(data)} bytes was refused")
        self.call("cuMemcpyHtoD_v2", address, data, c_size_t(len(data)))
        return address

    def download(self, address: c_uint64, size: int) -> bytes:
        buffer = ctypes.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", buffer, address, c_size_t(size))
        return buffer.raw

    def kernel(self, name: str) -> c_void_p:
        module, function = c_void_p(), c_void_p()
        self.call("cuModuleLoadData", byref(module), PTX)
        self.call("cuModuleGetFunction", byref(function), module, name.encode())
        return function

    def launch(self, kernel: c_void_p, blocks: int, threads: int, *arguments: c_uint64 | c_uint32) -> None:
        pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        self.call("cuLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, None, pointers, None)

    def synchronize(self) -> None:
        self.call("cuCtxSynchronize")


class Nvml:
    def __init__(self) -> None:
        self.library = load("libnvidia-ml.so.1")
        self.library.nvmlErrorString.restype = c_char_p
        self.call("nvmlInit_v2")

    def call(self, function: str, *arguments: object) -> None:
        if result := self.library[function](*arguments):
            raise Failure(f"{function} returned {self.library.nvmlErrorString(result).decode()}")

    def total_memory_by_uuid(self) -> dict[str, int]:
        count = c_uint()
        self.call("nvmlDeviceGetCount_v2", byref(count))
        return dict(self.uuid_and_total(index) for index in range(count.value))

    def uuid_and_total(self, index: int) -> tuple[str, int]:
        device, name = c_void_p(), ctypes.create_string_buffer(NVML_UUID_BYTES)
        total_free_used = (c_uint64 * 3)()
        self.call("nvmlDeviceGetHandleByIndex_v2", index, byref(device))
        self.call("nvmlDeviceGetUUID", device, name, NVML_UUID_BYTES)
        self.call("nvmlDeviceGetMemoryInfo", device, total_free_used)
        return name.value.decode(), total_free_used[0]
