"""Physical memory, address ranges and the mappings between them."""

import os

import pytest
from cuda.bindings import driver as cu

from tests.driver.calls import MIB, PAGE, Meter, ok, outcome, pinned, read, write

pytestmark = pytest.mark.usefixtures("context")
SIZE = 64 * MIB


def create(size=SIZE):
    return ok(cu.cuMemCreate(size, pinned(cu.CUmemAllocationProp()), 0))


def map_in_a_row(*handles):
    address = int(ok(cu.cuMemAddressReserve(len(handles) * SIZE, 0, 0, 0)))
    for index, handle in enumerate(handles):
        ok(cu.cuMemMap(address + index * SIZE, SIZE, 0, handle, 0))
    access = cu.CUmemAccessDesc()
    access.location.type = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
    access.flags = cu.CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
    ok(cu.cuMemSetAccess(address, len(handles) * SIZE, [access], 1))
    return address


def test_sizes_are_whole_pages():
    properties = pinned(cu.CUmemAllocationProp())
    minimum = cu.CUmemAllocationGranularity_flags.CU_MEM_ALLOC_GRANULARITY_MINIMUM
    assert ok(cu.cuMemGetAllocationGranularity(properties, minimum)) == PAGE
    assert outcome(cu.cuMemCreate(PAGE + 4096, properties, 0)) == "INVALID_VALUE"


def test_an_address_range_takes_no_memory():
    meter = Meter()
    address = ok(cu.cuMemAddressReserve(256 << 30, 0, 0, 0))
    assert meter.mib == 0
    ok(cu.cuMemAddressFree(address, 256 << 30))


def test_memory_lasts_until_its_last_handle_and_mapping_are_gone():
    meter = Meter()
    handle = create()
    address = map_in_a_row(handle)
    ok(cu.cuMemRelease(handle))
    assert meter.mib == 64
    again = ok(cu.cuMemRetainAllocationHandle(address + PAGE))
    assert int(again) == int(handle)
    ok(cu.cuMemUnmap(address, SIZE))
    assert meter.mib == 64
    ok(cu.cuMemRelease(again))
    assert meter.mib == 0


def test_one_copy_and_one_unmapping_may_span_mappings():
    meter = Meter()
    handles = [create(), create()]
    address = map_in_a_row(*handles)
    write(address + SIZE - 3, b"across")
    assert read(address + SIZE, 3) == b"oss"
    for handle in handles:
        ok(cu.cuMemRelease(handle))
    assert outcome(cu.cuMemUnmap(address, PAGE)) == "INVALID_VALUE"
    ok(cu.cuMemUnmap(address, 2 * SIZE))
    assert meter.mib == 0


def test_host_memory_takes_nothing_from_the_card():
    meter = Meter()
    properties = pinned(cu.CUmemAllocationProp(), cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA)
    handle = ok(cu.cuMemCreate(SIZE, properties, 0))
    assert meter.mib == 0
    ok(cu.cuMemRelease(handle))


def test_imported_memory_shares_its_bytes_and_is_paid_for_once():
    meter = Meter()
    properties = pinned(cu.CUmemAllocationProp())
    properties.requestedHandleTypes = descriptor = cu.CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
    original = ok(cu.cuMemCreate(SIZE, properties, 0))
    write(map_in_a_row(original), b"shared")
    file = ok(cu.cuMemExportToShareableHandle(original, descriptor, 0))
    imported = ok(cu.cuMemImportFromShareableHandle(file, descriptor))
    os.close(file)
    assert read(map_in_a_row(imported), 6) == b"shared"
    assert meter.mib == 64
