"""Which function a name, a version and a flag lead to."""

import ctypes

import pytest

from tests.driver.calls import outcome

PER_THREAD = 2
FOUND, NO_SUCH_NAME, TOO_EARLY = range(3)


@pytest.fixture
def library():
    return ctypes.CDLL("libcuda.so.1")


def look_up(library, name, version, flags=0):
    address, status = ctypes.c_void_p(), ctypes.c_int(-1)
    arguments = name.encode(), ctypes.byref(address), version, ctypes.c_uint64(flags), ctypes.byref(status)
    return outcome(library.cuGetProcAddress_v2(*arguments)), address.value, status.value


@pytest.mark.parametrize(
    ("name", "version", "flags", "symbol"),
    [
        ("cuMemAlloc", 3000, 0, "cuMemAlloc"),
        ("cuMemAlloc", 13000, 0, "cuMemAlloc_v2"),
        ("cuMemAlloc", 13000, PER_THREAD, "cuMemAlloc_v2"),
        ("cuCtxCreate", 11030, 0, "cuCtxCreate_v2"),
        ("cuCtxCreate", 12000, 0, "cuCtxCreate_v3"),
        ("cuCtxCreate", 12050, 0, "cuCtxCreate_v4"),
        ("cuCtxSynchronize", 12090, 0, "cuCtxSynchronize"),
        ("cuCtxSynchronize", 13000, 0, "cuCtxSynchronize_v2"),
        ("cuGetProcAddress", 11030, 0, "cuGetProcAddress"),
        ("cuGetProcAddress", 12000, 0, "cuGetProcAddress_v2"),
        ("cuGraphInstantiate", 13000, 0, "cuGraphInstantiate_v2"),
        ("cuLaunchKernel", 13000, 1, "cuLaunchKernel"),
        ("cuLaunchKernel", 13000, PER_THREAD, "cuLaunchKernel_ptsz"),
        ("cuMemAllocAsync", 11020, PER_THREAD, "cuMemAllocAsync_ptsz"),
        ("cuMemcpyHtoD", 13000, PER_THREAD, "cuMemcpyHtoD_v2_ptds"),
        ("cuStreamBeginCapture", 10000, PER_THREAD, "cuStreamBeginCapture_ptsz"),
        ("cuStreamBeginCapture", 10010, PER_THREAD, "cuStreamBeginCapture_v2_ptsz"),
    ],
)
def test_a_look_up_gives_the_exported_function_of_that_version(library, name, version, flags, symbol):
    exported = ctypes.cast(library[symbol], ctypes.c_void_p).value
    assert look_up(library, name, version, flags) == ("SUCCESS", exported, FOUND)


@pytest.mark.parametrize(
    ("name", "version", "status"),
    [
        ("cuNothing", 13000, NO_SUCH_NAME),
        ("", 13000, NO_SUCH_NAME),
        ("cuMemAlloc_v2", 13000, NO_SUCH_NAME),
        ("cuMemAllocAsync", 11000, TOO_EARLY),
    ],
)
def test_a_miss_is_no_error(library, name, version, status):
    assert look_up(library, name, version) == ("SUCCESS", None, status)


def test_a_miss_is_an_error_in_the_first_version(library):
    address = ctypes.c_void_p()
    assert outcome(library.cuGetProcAddress(b"cuNothing", ctypes.byref(address), 11030, 0)) == "NOT_FOUND"


def test_a_version_beyond_the_driver_is_refused(library):
    assert look_up(library, "cuMemAlloc", 99000)[0] == "INVALID_VALUE"


def test_the_null_stream_of_a_per_thread_form_can_capture(library, context):
    graph = ctypes.c_void_p()
    assert outcome(library.cuStreamBeginCapture_v2_ptsz(None, 0)) == "SUCCESS"
    assert outcome(library.cuStreamEndCapture_ptsz(None, ctypes.byref(graph))) == "SUCCESS"


def test_the_32_bit_allocator_refuses_a_modern_context(library, context):
    assert outcome(library.cuMemAlloc(ctypes.byref(ctypes.c_uint()), 1024)) == "INVALID_CONTEXT"
