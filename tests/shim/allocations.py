"""Every way to take device memory. Each function takes about `size` bytes and returns what gives them back."""

import struct
from ctypes import byref, c_size_t, c_uint64

from tests.shim.driver_calls import DEVICE, NON_BLOCKING, PINNED, CudaError, packed, pool_properties

FLOAT = 0x20
ROW = 4096  # floats


def plain(cuda, size):
    pointer = cuda.new.cuMemAlloc_v2(size)
    return lambda: cuda.cuMemFree_v2(pointer)


def small_blocks(cuda, size):
    """Each takes a whole 2 MiB page."""
    frees = []
    try:
        while len(frees) < size >> 21:
            frees.append(plain(cuda, (1 << 20) + 1))
    except CudaError:
        [free() for free in frees]
        raise
    return lambda: [free() for free in frees]


def narrow_pitched(cuda, size):
    pointer = cuda.new.cuMemAllocPitch_v2(byref(c_size_t()), 4, size // 512, 4)
    return lambda: cuda.cuMemFree_v2(pointer)


def managed(cuda, size):
    pointer = cuda.new.cuMemAllocManaged(size, 1)
    return lambda: cuda.cuMemFree_v2(pointer)


def stream_ordered(cuda, size):
    pointer = cuda.new.cuMemAllocAsync(size, None)
    return lambda: (cuda.cuMemFreeAsync(pointer, None), cuda.cuStreamSynchronize(None))


def stream_ordered_per_thread(cuda, size):
    pointer = cuda.new.cuMemAllocAsync_ptsz(size, None)
    return lambda: (cuda.cuMemFreeAsync_ptsz(pointer, None), cuda.cuStreamSynchronize_ptsz(None))


def stream_ordered_freed_plainly(cuda, size):
    pointer = cuda.new.cuMemAllocAsync(size, None)
    return lambda: (cuda.cuCtxSynchronize(), cuda.cuMemFree_v2(pointer), cuda.cuCtxSynchronize())


def plain_freed_in_stream_order(cuda, size):
    pointer = cuda.new.cuMemAlloc_v2(size)
    return lambda: (cuda.cuMemFreeAsync(pointer, None), cuda.cuCtxSynchronize())


def pooled(cuda, size):
    pool = cuda.new.cuMemPoolCreate(pool_properties())
    pointer = cuda.new.cuMemAllocFromPoolAsync(size, pool, None)
    return lambda: (cuda.cuMemFreeAsync(pointer, None), cuda.cuCtxSynchronize(), cuda.cuMemPoolDestroy(pool))


def outliving_its_pool(cuda, size):
    pool = cuda.new.cuMemPoolCreate(pool_properties())
    pointer = cuda.new.cuMemAllocFromPoolAsync(size, pool, None)
    cuda.cuMemPoolDestroy(pool)
    return lambda: (cuda.cuMemFreeAsync(pointer, None), cuda.cuCtxSynchronize())


def physical(cuda, size, location=DEVICE, number=0):
    return cuda.new.cuMemCreate(size, packed("iiii", PINNED, 0, location, number, size=32), 0)


def virtual(cuda, size):
    handle = physical(cuda, size)
    return lambda: cuda.cuMemRelease(handle)


def released_while_mapped(cuda, size):
    """Two mappings, undone by one call."""
    half = size // 2
    address = cuda.new.cuMemAddressReserve(size, 0, 0, 0)
    first = physical(cuda, half)
    try:
        second = physical(cuda, half)
    except CudaError:
        cuda.cuMemRelease(first)
        raise
    for offset, handle in ((0, first), (half, second)):
        cuda.cuMemMap(address + offset, half, 0, handle, 0)
        cuda.cuMemRelease(handle)
    return lambda: cuda.cuMemUnmap(address, size)


def retained_after_release(cuda, size):
    address, handle = cuda.new.cuMemAddressReserve(size, 0, 0, 0), physical(cuda, size)
    cuda.cuMemMap(address, size, 0, handle, 0)
    cuda.cuMemRelease(handle)
    retained = cuda.new.cuMemRetainAllocationHandle(address + 4096)
    cuda.cuMemUnmap(address, size)
    return lambda: cuda.cuMemRelease(retained)


def array(cuda, size):
    handle = cuda.new.cuArrayCreate_v2(packed("NNII", ROW, size // 4 // ROW, FLOAT, 1))
    return lambda: cuda.cuArrayDestroy(handle)


def mapped_into_an_array(cuda, size):
    """The array alone keeps the memory."""
    deferred_mapping, tile_pool, is_array, to_map = 0x80, 1, 0, 1
    memory = cuda.new.cuMemCreate(size, packed("iiiiPBBH", PINNED, 0, DEVICE, 0, 0, 0, 0, tile_pool, size=32), 0)
    handle = cuda.new.cuArray3DCreate_v2(packed("NNNIII0N", 512, 512, size >> 20, FLOAT, 1, deferred_mapping))
    cuda.cuMemMapArrayAsync(
        packed("iPi0P32siiQQI", is_array, handle, 0, b"", to_map, 0, memory, 0, 1, size=96), 1, None
    )
    cuda.cuMemRelease(memory)
    return lambda: (cuda.cuCtxSynchronize(), cuda.cuArrayDestroy(handle))


def array_3d(cuda, size):
    handle = cuda.new.cuArray3DCreate_v2(packed("NNNIII0N", 512, 512, size >> 20, FLOAT, 1, 0))
    return lambda: cuda.cuArrayDestroy(handle)


def mipmapped_array(cuda, size):
    handle = cuda.new.cuMipmappedArrayCreate(packed("NNNIII0N", ROW, size // 5 // ROW, 0, FLOAT, 1, 0), 2)
    return lambda: cuda.cuMipmappedArrayDestroy(handle)


def graph_node(cuda, size):
    parameters = packed("88sPNNQ", pool_properties(), 0, 0, size, 0)
    graph = cuda.new.cuGraphCreate(0)
    cuda.new.cuGraphAddMemAllocNode(graph, None, 0, parameters)
    executable = cuda.new.cuGraphInstantiateWithFlags(graph, 0)
    cuda.cuGraphLaunch(executable, None)
    return _graph_release(cuda, graph, executable, struct.unpack_from("Q", parameters, 112)[0])


def graph_grown_by_update(cuda, size):
    """Instantiated with a small node, and launched with a large one."""
    graphs, nodes = [], []
    for node_size in (1 << 20, size):
        graphs.append(cuda.new.cuGraphCreate(0))
        nodes.append(packed("88sPNNQ", pool_properties(), 0, 0, node_size, 0))
        cuda.new.cuGraphAddMemAllocNode(graphs[-1], None, 0, nodes[-1])
    executable = cuda.new.cuGraphInstantiateWithFlags(graphs[0], 0)
    cuda.cuGraphExecUpdate_v2(executable, graphs[1], packed("iPP", 0, 0, 0))
    cuda.cuGraphLaunch(executable, None)
    return _graph_release(cuda, graphs[1], executable, struct.unpack_from("Q", nodes[1], 112)[0])


def captured_and_uploaded(cuda, size):
    stream = cuda.new.cuStreamCreate(NON_BLOCKING)
    cuda.cuStreamBeginCapture_v2(stream, 0)
    pointer = cuda.new.cuMemAllocAsync(size, stream)
    graph = cuda.end_capture(stream)
    executable = cuda.new.cuGraphInstantiateWithParams(graph, packed("QPPi0Q", 2, stream, 0, 0))
    cuda.cuGraphLaunch(executable, stream)
    return _graph_release(cuda, graph, executable, pointer)


def _graph_release(cuda, graph, executable, pointer):
    def release():
        cuda.cuCtxSynchronize()
        cuda.cuMemFree_v2(pointer)
        cuda.cuGraphExecDestroy(executable)
        cuda.cuGraphDestroy(graph)
        cuda.cuDeviceGraphMemTrim(0)

    return release


def module_text(size):
    header = ".version 6.0\n.target sm_50\n.address_size 64\n"
    return f"{header}.visible .global .b8 data[{size}];\n.visible .entry empty() {{ ret; }}\n".encode()


def module(cuda, size):
    handle = cuda.new.cuModuleLoadData(module_text(size))
    return lambda: cuda.cuModuleUnload(handle)


def larger_heap(cuda, size):
    def grow(change):
        value = c_uint64()
        cuda.cuCtxGetLimit(byref(value), 2)
        cuda.cuCtxSetLimit(2, value.value + change)

    grow(size)
    return lambda: grow(-size)


KINDS = {
    function.__name__: function
    for function in (
        *(plain, small_blocks, narrow_pitched, managed, plain_freed_in_stream_order),
        *(stream_ordered, stream_ordered_per_thread, stream_ordered_freed_plainly, pooled, outliving_its_pool),
        *(virtual, released_while_mapped, retained_after_release, mapped_into_an_array, graph_grown_by_update),
        *(array, array_3d, mipmapped_array, graph_node, captured_and_uploaded, module, larger_heap),
    )
}
