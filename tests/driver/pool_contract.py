"""Stream-ordered memory."""

import pytest
from cuda.bindings import driver as cu

from tests.driver.calls import MIB, Meter, ok, outcome, pinned

ATTRIBUTE = cu.CUmemPool_attribute


def reserved_mib(pool):
    return int(ok(cu.cuMemPoolGetAttribute(pool, ATTRIBUTE.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT))) / MIB


@pytest.fixture
def pool(context):
    return ok(cu.cuMemPoolCreate(pinned(cu.CUmemPoolProps())))


@pytest.mark.parametrize(("size", "mib"), [(1, 32), (32 * MIB, 32), (100 * MIB, 128)])
def test_a_pool_grows_in_steps_and_shrinks_at_a_synchronisation(pool, stream, size, mib):
    meter = Meter()
    block = ok(cu.cuMemAllocFromPoolAsync(size, pool, stream))
    assert int(ok(cu.cuMemPoolGetAttribute(pool, ATTRIBUTE.CU_MEMPOOL_ATTR_USED_MEM_CURRENT))) == size
    ok(cu.cuMemFreeAsync(block, stream))
    assert (reserved_mib(pool), meter.mib) == (mib, mib)
    ok(cu.cuStreamSynchronize(stream))
    assert (reserved_mib(pool), meter.mib) == (0, 0)


def test_a_release_threshold_keeps_memory_until_a_trim(pool, stream):
    ok(cu.cuMemPoolSetAttribute(pool, ATTRIBUTE.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, cu.cuuint64_t(2**64 - 1)))
    for _ in range(3):
        ok(cu.cuMemFreeAsync(ok(cu.cuMemAllocFromPoolAsync(64 * MIB, pool, stream)), stream))
    ok(cu.cuCtxSynchronize())
    assert reserved_mib(pool) == 64
    ok(cu.cuMemPoolTrimTo(pool, 0))
    assert reserved_mib(pool) == 0


def test_a_destroyed_pool_lasts_until_its_last_block_is_freed(pool, stream):
    meter = Meter()
    block = ok(cu.cuMemAllocFromPoolAsync(64 * MIB, pool, stream))
    ok(cu.cuMemPoolDestroy(pool))
    assert meter.mib == 64
    ok(cu.cuMemFreeAsync(block, stream))
    ok(cu.cuStreamSynchronize(stream))
    assert meter.mib == 0


def test_the_current_pool_serves_until_it_is_destroyed(pool, stream):
    default = ok(cu.cuDeviceGetDefaultMemPool(0))
    ok(cu.cuDeviceSetMemPool(0, pool))
    block = ok(cu.cuMemAllocAsync(MIB, stream))
    assert (reserved_mib(pool), reserved_mib(default)) == (32, 0)
    ok(cu.cuMemFree(block))
    ok(cu.cuMemPoolDestroy(pool))
    assert int(ok(cu.cuDeviceGetMemPool(0))) == int(default)
    assert outcome(cu.cuMemPoolDestroy(default)) == "INVALID_VALUE"


def test_either_free_takes_either_kind_of_block(stream):
    meter = Meter()
    ok(cu.cuMemFree(ok(cu.cuMemAllocAsync(64 * MIB, stream))))
    ok(cu.cuMemFreeAsync(ok(cu.cuMemAlloc(64 * MIB)), stream))
    ok(cu.cuCtxSynchronize())
    assert meter.mib == 0


def test_more_than_the_card_is_refused(stream):
    assert outcome(cu.cuMemAllocAsync(ok(cu.cuDeviceTotalMem(0)) + MIB, stream)) == "OUT_OF_MEMORY"


def test_a_pool_of_host_memory_takes_nothing_from_the_card(stream):
    pool = ok(cu.cuMemPoolCreate(pinned(cu.CUmemPoolProps(), cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA)))
    meter = Meter()
    block = ok(cu.cuMemAllocFromPoolAsync(64 * MIB, pool, stream))
    assert meter.mib == 0
    ok(cu.cuMemFree(block))
