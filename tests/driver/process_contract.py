"""What separate processes see of a card, and of each other."""

import os
import subprocess
import uuid

import pytest
from cuda.bindings import driver as cu

from tests.driver.calls import MIB, Meter, ok, outcome, start_python, write

CONTEXT = """
context = ctypes.c_void_p()
assert not cuda.cuInit(0) and not cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
assert not cuda.cuCtxSetCurrent(context)
block = ctypes.c_uint64()
"""


def answer_of(code, **options):
    return start_python(code, **options).communicate()[0].strip()


@pytest.mark.parametrize(
    ("value", "started", "count"),
    [
        ("0", "SUCCESS", 1),
        ("{uuid}", "SUCCESS", 1),
        ("{uuid:.12}", "SUCCESS", 1),
        ("0,99,1", "SUCCESS", 1),
        ("", "NO_DEVICE", 0),
        ("-1,0", "NO_DEVICE", 0),
        ("0,0", "INVALID_DEVICE", 0),
    ],
)
def test_cuda_visible_devices(value, started, count):
    first = f"GPU-{uuid.UUID(bytes=bytes(ok(cu.cuDeviceGetUuid(0)).bytes))}"
    code = (
        "count = ctypes.c_int(); r = cuda.cuInit(0); cuda.cuDeviceGetCount(ctypes.byref(count)); print(r, count.value)"
    )
    result, seen = answer_of(code, env={**os.environ, "CUDA_VISIBLE_DEVICES": value.format(uuid=first)}).split()
    assert (outcome(int(result)), int(seen)) == (started, count)


def test_calls_fail_before_cuinit():
    assert outcome(int(answer_of("print(cuda.cuDeviceGetCount(ctypes.byref(ctypes.c_int())))"))) == "NOT_INITIALIZED"


def test_a_child_forked_after_cuinit_cannot_use_the_driver():
    code = (
        "if os.fork(): os.wait()\nelse: print(cuda.cuInit(0), cuda.cuMemAlloc_v2(ctypes.byref(block), 1), flush=True)"
    )
    assert [outcome(int(result)) for result in answer_of(CONTEXT + code).split()] == ["NOT_INITIALIZED"] * 2


def test_a_killed_process_gives_its_memory_back(context):
    meter = Meter()
    code = "print(cuda.cuMemAlloc_v2(ctypes.byref(block), 1 << 30), flush=True); input()"
    with start_python(CONTEXT + code, stdin=subprocess.PIPE) as child:
        assert child.stdout.readline() == "0\n"
        assert meter.mib > 1024
        child.kill()
    assert meter.mib == pytest.approx(0, abs=4)


def test_another_process_can_open_a_block(context):
    block = ok(cu.cuMemAlloc(8 * MIB))
    write(block, b"from afar")
    handle = bytes(ok(cu.cuIpcGetMemHandle(block)).reserved)
    code = f"""
class Handle(ctypes.Structure): _fields_ = [("bytes", ctypes.c_ubyte * 64)]
assert not cuda.cuIpcOpenMemHandle_v2(ctypes.byref(block), Handle.from_buffer_copy({handle!r}), 1)
text = ctypes.create_string_buffer(10)
assert not cuda.cuMemcpyDtoH_v2(text, block, 9)
print(text.value.decode())
"""
    assert answer_of(CONTEXT + code) == "from afar"
