"""Graphs, and the memory of their allocation nodes."""

import time

import pytest
from cuda.bindings import driver as cu

from tests.driver.calls import GLOBAL, MIB, Meter, launch, ok, outcome

SIZE = 256 * MIB


def reserved_mib():
    attribute = cu.CUgraphMem_attribute.CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT
    return int(ok(cu.cuDeviceGetGraphMemAttribute(0, attribute))) / MIB


@pytest.fixture
def capture(stream):
    def record(work):
        ok(cu.cuStreamBeginCapture(stream, GLOBAL))
        work()
        return ok(cu.cuStreamEndCapture(stream))

    yield record
    ok(cu.cuCtxSynchronize())
    ok(cu.cuDeviceGraphMemTrim(0))


def allocate_and_free(stream, size=SIZE):
    ok(cu.cuMemFreeAsync(ok(cu.cuMemAllocAsync(size, stream)), stream))


def seconds_to_run(executable, stream):
    start = time.monotonic()
    ok(cu.cuGraphLaunch(executable, stream))
    ok(cu.cuStreamSynchronize(stream))
    return time.monotonic() - start


def test_kernels_run_at_the_launch_and_an_update_changes_them(capture, spin, stream):
    executable = ok(cu.cuGraphInstantiate(capture(lambda: [ok(launch(spin, 10, stream)) for _ in range(2)]), 0))
    assert outcome(cu.cuStreamQuery(stream)) == "SUCCESS"
    assert seconds_to_run(executable, stream) >= 0.02
    ok(cu.cuGraphExecUpdate(executable, capture(lambda: [ok(launch(spin, 40, stream)) for _ in range(2)])))
    assert seconds_to_run(executable, stream) >= 0.08
    shorter = capture(lambda: ok(launch(spin, 1, stream)))
    assert outcome(cu.cuGraphExecUpdate(executable, shorter)) == "GRAPH_EXEC_UPDATE_FAILURE"


def test_a_child_graph_is_a_copy_that_runs_too(capture, spin, stream):
    child, parent = capture(lambda: ok(launch(spin, 20, stream))), ok(cu.cuGraphCreate(0))
    node = ok(cu.cuGraphAddChildGraphNode(parent, None, 0, child))
    ok(cu.cuGraphDestroy(child))
    assert ok(cu.cuGraphGetNodes(ok(cu.cuGraphChildGraphNodeGetGraph(node))))[1] == 1
    assert seconds_to_run(ok(cu.cuGraphInstantiate(parent, 0)), stream) >= 0.02


def test_a_captured_allocation_becomes_a_node(capture, stream):
    nodes, _ = ok(cu.cuGraphGetNodes(capture(lambda: allocate_and_free(stream)), 2))
    types = [ok(cu.cuGraphNodeGetType(node)).name for node in nodes]
    assert types == ["CU_GRAPH_NODE_TYPE_MEM_ALLOC", "CU_GRAPH_NODE_TYPE_MEM_FREE"]
    request = ok(cu.cuGraphMemAllocNodeGetParams(nodes[0]))
    assert (request.bytesize, int(request.dptr)) == (SIZE, int(ok(cu.cuGraphMemFreeNodeGetParams(nodes[1]))))


def test_an_address_is_reused_once_the_graph_has_freed_it(capture, stream):
    blocks = []

    def work():
        for _ in range(2):
            blocks.extend(int(ok(cu.cuMemAllocAsync(SIZE, stream))) for _ in range(2))
            for block in blocks[-2:]:
                ok(cu.cuMemFreeAsync(block, stream))

    capture(work)
    assert len(set(blocks)) == 2


@pytest.mark.parametrize("start", [cu.cuGraphUpload, cu.cuGraphLaunch], ids=["upload", "launch"])
def test_memory_is_taken_at_the_first_use_and_kept_until_a_trim(capture, stream, start):
    meter = Meter()
    executable = ok(cu.cuGraphInstantiate(capture(lambda: [allocate_and_free(stream) for _ in range(3)]), 0))
    assert reserved_mib() == 0
    ok(start(executable, stream))
    ok(cu.cuStreamSynchronize(stream))
    ok(cu.cuGraphExecDestroy(executable))
    assert reserved_mib() == 256
    assert meter.mib == pytest.approx(256, abs=4)
    ok(cu.cuDeviceGraphMemTrim(0))
    assert reserved_mib() == 0


def test_graphs_in_one_stream_share_their_reserve(capture, stream):
    for _ in range(3):
        ok(cu.cuGraphLaunch(ok(cu.cuGraphInstantiate(capture(lambda: allocate_and_free(stream)), 0)), stream))
    assert reserved_mib() == 256


def test_an_allocation_that_the_graph_does_not_free_stays_until_it_is_freed(capture, stream):
    blocks = []
    executable = ok(cu.cuGraphInstantiate(capture(lambda: blocks.append(ok(cu.cuMemAllocAsync(SIZE, stream)))), 0))
    seconds_to_run(executable, stream)
    assert outcome(cu.cuGraphLaunch(executable, stream)) == "INVALID_VALUE"
    ok(cu.cuDeviceGraphMemTrim(0))
    assert reserved_mib() == 256
    ok(cu.cuMemFree(blocks[0]))
    ok(cu.cuDeviceGraphMemTrim(0))
    assert reserved_mib() == 0
