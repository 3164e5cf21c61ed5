"""Contexts and modules, and what goes away with them."""

import pytest
from cuda.bindings import driver as cu

from hami.smoke.kernels import PTX
from tests.driver.calls import MIB, Meter, ok, outcome, pinned


def is_active():
    return bool(ok(cu.cuDevicePrimaryCtxGetState(0))[1])


def test_allocating_needs_a_context():
    assert outcome(cu.cuMemAlloc(1)) == "INVALID_CONTEXT"
    assert outcome(cu.cuCtxGetDevice()) == "INVALID_CONTEXT"


def test_the_primary_context_counts_references(context):
    assert int(ok(cu.cuDevicePrimaryCtxRetain(0))) == int(context)
    ok(cu.cuDevicePrimaryCtxRelease(0))
    assert is_active()
    ok(cu.cuDevicePrimaryCtxRelease(0))
    assert not is_active()
    assert outcome(cu.cuMemAlloc(1)) == "CONTEXT_IS_DESTROYED"
    assert outcome(cu.cuDevicePrimaryCtxRelease(0)) == "INVALID_CONTEXT"


def test_a_reset_frees_memory_but_keeps_references(context):
    meter = Meter()
    ok(cu.cuMemAlloc(64 * MIB))
    ok(cu.cuDevicePrimaryCtxReset(0))
    assert not is_active()
    assert int(ok(cu.cuDevicePrimaryCtxRetain(0))) == int(context)
    assert meter.mib == 0
    ok(cu.cuDevicePrimaryCtxRelease(0))
    assert is_active()


def test_another_context_costs_hundreds_of_mib_and_takes_its_blocks_with_it(context):
    meter = Meter()
    other = ok(cu.cuCtxCreate(None, 0, 0))
    assert int(ok(cu.cuCtxGetCurrent())) == int(other)
    assert 100 <= meter.mib <= 700
    ok(cu.cuMemAlloc(64 * MIB))
    ok(cu.cuCtxDestroy(other))
    assert int(ok(cu.cuCtxGetCurrent())) == int(context)
    assert meter.mib == pytest.approx(0, abs=4)


def test_pooled_and_physical_memory_outlive_their_context(context):
    meter = Meter()
    other = ok(cu.cuCtxCreate(None, 0, 0))
    pooled = ok(cu.cuMemAllocAsync(64 * MIB, 0))
    physical = ok(cu.cuMemCreate(32 * MIB, pinned(cu.CUmemAllocationProp()), 0))
    ok(cu.cuCtxSynchronize())
    ok(cu.cuCtxDestroy(other))
    assert meter.mib == pytest.approx(96, abs=4)
    ok(cu.cuMemFree(pooled))
    ok(cu.cuMemRelease(physical))
    ok(cu.cuCtxSynchronize())
    assert meter.mib == pytest.approx(0, abs=4)


def test_a_green_context_holds_the_primary_context_and_costs_little(context):
    meter = Meter()
    resource = ok(cu.cuDeviceGetDevResource(0, cu.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM))
    description = ok(cu.cuDevResourceGenerateDesc([resource], 1))
    green = ok(cu.cuGreenCtxCreate(description, 0, cu.CUgreenCtxCreate_flags.CU_GREEN_CTX_DEFAULT_STREAM))
    assert meter.mib < 32
    ok(cu.cuDevicePrimaryCtxRelease(0))
    assert is_active()
    ok(cu.cuGreenCtxDestroy(green))
    assert not is_active()


def test_a_larger_stack_is_paid_for_every_resident_thread(context):
    attribute = cu.CUdevice_attribute
    threads = ok(cu.cuDeviceGetAttribute(attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0))
    threads *= ok(cu.cuDeviceGetAttribute(attribute.CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 0))
    assert ok(cu.cuCtxGetLimit(cu.CUlimit.CU_LIMIT_STACK_SIZE)) == 1024
    meter = Meter()
    ok(cu.cuCtxSetLimit(cu.CUlimit.CU_LIMIT_STACK_SIZE, 5 * 1024))
    assert meter.mib == pytest.approx(threads * 4096 / MIB, rel=0.02)


def test_a_module_pays_for_its_globals(context):
    meter = Meter()
    module = ok(cu.cuModuleLoadData(PTX + b".visible .global .align 8 .b8 table[67108864];\n\0"))
    ok(cu.cuModuleGetFunction(module, b"empty"))
    assert meter.mib == pytest.approx(64, abs=2)
    assert outcome(cu.cuModuleGetFunction(module, b"empt")) == "NOT_FOUND"
    ok(cu.cuModuleUnload(module))
    assert meter.mib == pytest.approx(0, abs=2)


def test_a_library_kernel_can_be_launched(context):
    library = ok(cu.cuLibraryLoadData(PTX + b"\0", None, None, 0, None, None, 0))
    function = ok(cu.cuKernelGetFunction(ok(cu.cuLibraryGetKernel(library, b"empty"))))
    assert outcome(cu.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0)) == "SUCCESS"
    ok(cu.cuCtxSynchronize())
    ok(cu.cuLibraryUnload(library))


def test_bad_images_are_refused(context):
    assert outcome(cu.cuModuleLoadData(b"not a module\0")) == "INVALID_IMAGE"
    assert outcome(cu.cuModuleLoad(b"/nonexistent.cubin")) == "FILE_NOT_FOUND"
