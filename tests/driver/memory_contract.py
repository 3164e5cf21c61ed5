"""Plain, pitched, managed and array memory."""

import ctypes

import pytest
from cuda.bindings import driver as cu

from tests.driver.calls import MIB, PAGE, Meter, ok, outcome, read, write

pytestmark = pytest.mark.usefixtures("context")


@pytest.mark.parametrize(("size", "mib"), [(MIB + 1, 2), (PAGE, 2), (PAGE + 1, 4), (1001 * MIB, 1002)])
def test_a_large_block_takes_whole_pages_until_it_is_freed(size, mib):
    meter = Meter()
    blocks = [ok(cu.cuMemAlloc(size)) for _ in range(4)]
    assert meter.mib == 4 * mib
    for block in blocks:
        ok(cu.cuMemFree(block))
    assert meter.mib == 0


@pytest.mark.parametrize(("size", "per_page"), [(1, 4096), (513, 2048), (700 * 1024, 2), (MIB, 2)])
def test_small_blocks_share_pages(size, per_page):
    meter = Meter()
    blocks = [ok(cu.cuMemAlloc(size)) for _ in range(3 * per_page)]
    assert meter.mib == 6
    assert all(int(block) % 512 == 0 for block in blocks)
    for block in blocks:
        ok(cu.cuMemFree(block))
    assert meter.mib == 0


def test_more_than_the_card_is_refused():
    assert outcome(cu.cuMemAlloc(ok(cu.cuDeviceTotalMem(0)) + PAGE)) == "OUT_OF_MEMORY"


def test_both_totals_agree():
    assert ok(cu.cuMemGetInfo())[1] == ok(cu.cuDeviceTotalMem(0))


def test_bad_sizes_and_addresses_are_errors():
    block = ok(cu.cuMemAlloc(PAGE))
    assert outcome(cu.cuMemAlloc(0)) == "INVALID_VALUE"
    assert outcome(cu.cuMemFree(0)) == "SUCCESS"
    assert outcome(cu.cuMemFree(int(block) + 512)) == "INVALID_VALUE"
    assert outcome(cu.cuMemcpyHtoD(int(block) + PAGE - 1, b"xx", 2)) == "INVALID_VALUE"
    assert [outcome(cu.cuMemFree(block)) for _ in range(2)] == ["SUCCESS", "INVALID_VALUE"]


@pytest.mark.parametrize("size", [1000, 8 * MIB])
def test_copied_bytes_come_back(size):
    first, second = (int(ok(cu.cuMemAlloc(size))) for _ in range(2))
    ok(cu.cuMemsetD8(second, ord("."), size))
    write(first + 900, b"simulated")
    ok(cu.cuMemcpyDtoD(second + 2, first + 900, 9))
    assert read(second, 13) == b"..simulated.."
    base, length = ok(cu.cuMemGetAddressRange(first + 900))
    assert (int(base), length) == (first, size)


def test_a_narrow_pitched_block_pays_for_its_pitch():
    meter = Meter()
    _, pitch = ok(cu.cuMemAllocPitch(4, 65536, 4))
    assert (pitch, meter.mib) == (512, 32)


def test_the_host_can_touch_managed_memory_which_mostly_stays_off_the_card():
    ok(cu.cuMemAllocManaged(PAGE, cu.CUmemAttach_flags.CU_MEM_ATTACH_GLOBAL))
    meter = Meter()
    block = ok(cu.cuMemAllocManaged(512 * MIB, cu.CUmemAttach_flags.CU_MEM_ATTACH_GLOBAL))
    ctypes.memmove(int(block), b"managed", 7)
    assert read(block, 7) == b"managed"
    assert meter.mib <= 128  # Driver 580 takes that much for the first touch.
    assert ok(cu.cuPointerGetAttribute(cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_IS_MANAGED, block))
    ok(cu.cuMemFree(block))


def float_array(width, height, depth=0, flags=0):
    shape = cu.CUDA_ARRAY3D_DESCRIPTOR()
    shape.Width, shape.Height, shape.Depth, shape.Flags = width, height, depth, flags
    shape.Format, shape.NumChannels = cu.CUarray_format.CU_AD_FORMAT_FLOAT, 1
    return shape


@pytest.mark.parametrize(
    ("shape", "mib"),
    [
        (float_array(4096, 4096), 64),
        (float_array(256, 256, 256), 64),
        (float_array(1, 65536), 4),
        (float_array(4096, 4096, flags=cu.CUDA_ARRAY3D_DEFERRED_MAPPING), 0),
    ],
    ids=["flat", "deep", "narrow", "deferred"],
)
def test_an_array_takes_memory_until_it_is_destroyed(shape, mib):
    meter = Meter()
    array = ok(cu.cuArray3DCreate(shape))
    assert meter.mib == mib
    ok(cu.cuArrayDestroy(array))
    assert meter.mib == 0


def test_mipmap_levels_add_a_third():
    meter = Meter()
    array = ok(cu.cuMipmappedArrayCreate(float_array(4096, 4096), 13))
    assert meter.mib == 86
    ok(cu.cuMipmappedArrayDestroy(array))
    assert meter.mib == 0
