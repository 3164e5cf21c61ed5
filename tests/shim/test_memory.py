"""One card's budget. tests/gpu runs this file on real hardware too."""

import pytest

from tests.shim.allocations import KINDS, module_text
from tests.shim.driver_calls import HOST_NUMA, pool_properties
from tests.shim.harness import GIB, INVALID_VALUE, MIB, NOT_SUPPORTED, OUT_OF_MEMORY, SUCCESS, eventually

BLOCK = 160 * MIB
KEEP_EVERYTHING = """
pool = program.cuda.new.cuDeviceGetDefaultMemPool(0)
program.cuda.cuMemPoolSetAttribute(pool, 4, byref(ctypes.c_uint64(2**64 - 1)))
"""


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_memory_stops_at_the_limit_and_comes_back(node, kind):
    process = node.container(GIB).start()
    free = process.free()

    for _ in range(2):
        assert process.fill(BLOCK, kind) == (free // BLOCK, OUT_OF_MEMORY)
        assert process.free() < BLOCK
        assert node.spawn().nvml_processes()[process.pid] <= GIB
        process.release()
        assert process.free() == free


def test_the_limit_is_the_total_and_its_last_byte_can_be_used(node):
    process = node.container(GIB).start()

    assert process.total() == GIB
    assert process.make("cuDeviceTotalMem_v2", 0) == (SUCCESS, GIB)
    assert process.allocate(process.free()) == SUCCESS
    assert (process.free(), process.allocate(1)) == (0, OUT_OF_MEMORY)
    assert "raise nvidia.com/gpumem" in process.errors


def test_processes_share_a_budget_and_containers_do_not(node):
    container = node.container(2 * GIB)
    first, second, neighbour = container.start(), container.start(), node.container(2 * GIB).start()

    assert first.allocate(first.free() - 100 * MIB) == SUCCESS
    assert second.allocate(102 * MIB) == OUT_OF_MEMORY
    assert second.allocate(100 * MIB) == SUCCESS
    assert neighbour.allocate(GIB) == SUCCESS


@pytest.mark.parametrize("ending", ["kill", "finish"])
def test_an_ended_process_gives_its_memory_back_at_once(node, ending):
    container = node.container(2 * GIB)
    survivor = container.start()
    free = survivor.free()
    other = container.start()
    assert other.allocate(other.free()) == SUCCESS

    getattr(other, ending)()

    assert survivor.free() == free


@pytest.mark.parametrize("kind", ["plain", "narrow_pitched", "managed", "stream_ordered", "virtual"])
@pytest.mark.parametrize("size", [2**63, 2**64 - 2 * MIB])
def test_absurd_sizes_do_not_wrap_the_account(node, kind, size):
    process = node.container(GIB).start()
    free = process.free()

    assert process.allocate(size, kind) == OUT_OF_MEMORY
    assert process.free() == free


def test_failed_and_repeated_calls_leave_the_account_as_it_was(node):
    process = node.container(GIB).start()
    free = process.free()
    _, pointer = process.make("cuMemAlloc_v2", BLOCK)

    assert process.call("cuMemFree_v2", pointer + 512) == INVALID_VALUE
    assert process.free() == free - BLOCK
    assert [process.call("cuMemFree_v2", pointer) for _ in range(2)] == [SUCCESS, INVALID_VALUE]
    assert process.make("cuMemAllocManaged", BLOCK, 77) == (INVALID_VALUE, None)
    assert process.call("cuMemAlloc_v2", None, BLOCK) == INVALID_VALUE
    assert process.free() == free


def test_long_churn_ends_where_it_began(node):
    process = node.container(GIB).start()
    free = process.free()

    process.evaluate("""
import random
chance, live = random.Random(1), []
for _ in range(3000):
    if len(live) < 300 and chance.random() < 0.6:
        live.append(program.cuda.new.cuMemAlloc_v2(chance.randrange(1, 1 << chance.randrange(1, 21))))
    elif live:
        program.cuda.cuMemFree_v2(live.pop(chance.randrange(len(live))))
for pointer in live:
    program.cuda.cuMemFree_v2(pointer)
""")

    assert process.free() == free


@pytest.mark.parametrize(
    "remnant",
    [
        "[cuda.cuMemFree_v2(block) for block in [cuda.new.cuMemAlloc_v2(1 << 19) for _ in range(4)][1:]]",
        "allocations.outliving_its_pool(cuda, 1 << 20)",
        "allocations.module(cuda, 4 << 20)",
    ],
    ids=["pages", "pools", "modules"],
)
def test_many_small_things_are_charged_all_that_they_keep(node, remnant):
    process = node.container(GIB).start()

    process.evaluate(f"""
import contextlib
from tests.shim import allocations
cuda = program.cuda
with contextlib.suppress(allocations.CudaError):
    for _ in range(150):
        {remnant}
""")
    process.fill(4 * MIB, most=300)

    assert GIB - 64 * MIB < node.spawn().nvml_processes()[process.pid] <= GIB


def test_an_idle_pool_is_trimmed_before_anything_is_refused(node):
    process = node.container(GIB).start()
    free = process.free()
    process.evaluate(KEEP_EVERYTHING)
    process.fill(BLOCK, "stream_ordered")
    process.release()
    assert process.free() < BLOCK

    assert process.allocate(free) == SUCCESS


def test_a_pool_reuses_its_reserve_when_nothing_else_is_free(node):
    process = node.container(GIB).start()
    process.evaluate(KEEP_EVERYTHING)
    assert process.allocate(BLOCK, "stream_ordered") == SUCCESS
    process.release()
    assert process.make("cuMemAlloc_v2", process.free())[0] == SUCCESS

    assert process.allocate(BLOCK, "stream_ordered") == SUCCESS
    assert process.allocate(MIB, "stream_ordered") == OUT_OF_MEMORY


def test_a_pool_outlives_its_context(node):
    process = node.container(2 * GIB).start()
    free = process.free()
    _, pool = process.make("cuMemPoolCreate", pool_properties())
    _, context = process.make("cuCtxCreate_v2", 0, 0)
    assert process.make("cuMemAllocFromPoolAsync", BLOCK, pool, None)[0] == SUCCESS
    assert process.allocate(BLOCK, "virtual") == SUCCESS

    assert process.call("cuCtxDestroy_v2", context) == SUCCESS

    assert process.free() == free - 2 * BLOCK


def test_host_memory_is_free_even_from_a_thread_without_a_context(node):
    process = node.container(GIB).start()
    assert process.allocate(process.free()) == SUCCESS

    handle = process.evaluate(
        """
from concurrent.futures import ThreadPoolExecutor
from tests.shim.allocations import physical
answer = ThreadPoolExecutor().submit(physical, program.cuda, 64 << 20, location).result()
""",
        location=HOST_NUMA,
    )

    assert process.call("cuMemRelease", handle) == SUCCESS
    assert process.free() == 0


@pytest.mark.parametrize(
    "creation", [("cuCtxCreate_v2", 0, 0), ("cuCtxCreate_v3", None, 0, 0, 0), ("cuCtxCreate_v4", None, 0, 0)]
)
def test_a_context_is_charged_and_takes_its_memory_with_it(node, creation):
    process = node.container(2 * GIB).start()
    free = process.free()
    code, context = process.make(*creation)
    assert code == SUCCESS
    assert process.free() == free - (2 * GIB - free)
    assert process.allocate(process.free()) == SUCCESS

    assert process.make(*creation) == (OUT_OF_MEMORY, None)
    assert process.call("cuCtxDestroy_v2", context) == SUCCESS
    assert process.free() == free


@pytest.mark.parametrize("ending", ["cuDevicePrimaryCtxReset_v2", "cuDevicePrimaryCtxRelease_v2"])
def test_ending_the_primary_context_refunds_all_that_it_owned(node, ending):
    process = node.container(GIB).start()
    free = process.free()
    assert [process.allocate(64 * MIB, kind) for kind in ("plain", "managed", "array", "module")] == [SUCCESS] * 4

    assert process.call(ending, 0) == SUCCESS

    assert process.nvml_memory()["used"] == 0
    assert (process.open(), process.free()) == (SUCCESS, free)


def test_a_green_context_keeps_the_primary_contexts_memory_charged(node):
    process = node.container(GIB).start()
    assert process.allocate(BLOCK) == SUCCESS
    used = process.nvml_memory()["used"]
    green = process.evaluate("""
multiprocessors = ctypes.create_string_buffer(1024)
program.cuda.cuDeviceGetDevResource(0, multiprocessors, 1)
answer = program.cuda.new.cuGreenCtxCreate(program.cuda.new.cuDevResourceGenerateDesc(multiprocessors, 1), 0, 1)
""")

    assert process.call("cuDevicePrimaryCtxRelease_v2", 0) == SUCCESS
    assert process.nvml_memory()["used"] >= used
    assert process.call("cuGreenCtxDestroy", green) == SUCCESS
    assert process.nvml_memory()["used"] == 0


def test_releasing_one_of_two_references_refunds_nothing(node):
    process = node.container(GIB).start()
    assert (process.open(), process.allocate(BLOCK)) == (SUCCESS, SUCCESS)
    free = process.free()

    assert process.call("cuDevicePrimaryCtxRelease_v2", 0) == SUCCESS

    assert process.free() == free


def test_a_stack_that_does_not_fit_is_refused(node):
    process = node.container(GIB).start()

    assert process.call("cuCtxSetLimit", 0, 64 << 10) == OUT_OF_MEMORY


def test_a_limit_smaller_than_a_context_shows_nothing_free(node):
    container = node.container(64 * MIB)
    process = container.start()

    assert (process.free(), process.total()) == (0, 64 * MIB)
    assert process.allocate(1) == OUT_OF_MEMORY
    assert container.spawn().open() == OUT_OF_MEMORY


def test_the_32_bit_allocators_are_refused(node):
    assert node.container(GIB).start().make("cuMemAlloc", MIB) == (NOT_SUPPORTED, None)


def test_managed_memory_is_still_reported_as_managed(node):
    process = node.container(GIB).start()
    _, pointer = process.make("cuMemAllocManaged", MIB, 1)

    assert process.make("cuPointerGetAttribute", 8, pointer) == (SUCCESS, 1)


def test_the_agent_brings_the_charge_into_line_with_real_use(node):
    container = node.container(2 * GIB)
    process, outsider = container.start(), node.spawn()
    assert process.allocate(BLOCK, "managed") == SUCCESS
    _, library = process.make("cuLibraryLoadData", module_text(200 * MIB), None, None, 0, None, None, 0)
    assert process.make("cuKernelGetFunction", process.make("cuLibraryGetKernel", library, b"empty")[1])[0] == SUCCESS
    node.agent(period=0.2)

    def unexplained():
        return 2 * GIB - process.free() - outsider.nvml_processes()[process.pid]

    eventually(lambda: 0 <= unexplained() <= BLOCK)
    process.release()
    eventually(lambda: unexplained() == 0)
    assert process.call("cuLibraryUnload", library) == SUCCESS
    eventually(lambda: unexplained() == 0)
