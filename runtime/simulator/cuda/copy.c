/* Copies take no card time, and happen at once: no kernel could change the bytes before their turn. */
#include <string.h>

#include "device_memory.h"
#include "work.h"

/* The host bytes behind an address. `size` shrinks to the part that lies together, which only mappings make shorter. */
static char *bytes_at(CUdeviceptr address, size_t *size) {
    if (!is_device_address(address)) return (char *)(uintptr_t)address;
    struct allocation *allocation = allocation_containing(address);
    if (!allocation || *size > allocation->size - (address - allocation->address)) return NULL;
    if (allocation->family == RESERVATION) return mapped_bytes(allocation, address, size);
    if (allocation->family == SMALL) allocation = heap_page_of(allocation);
    char *bytes = backing_bytes(&allocation->backing);
    return bytes ? bytes + (address - allocation->address) : NULL;
}

CUresult copy_bytes(CUdeviceptr to, CUdeviceptr from, size_t size) {
    for (size_t done = 0, step; (step = size - done); done += step) {
        char *target = bytes_at(to + done, &step);
        const char *source = bytes_at(from + done, &step);
        VALID(target && source);
        memmove(target, source, step);
    }
    return CUDA_SUCCESS;
}

CUresult fill_bytes(CUdeviceptr to, unsigned char value, size_t size) {
    for (size_t done = 0, step; (step = size - done); done += step) {
        char *target = bytes_at(to + done, &step);
        VALID(target);
        memset(target, value, step);
    }
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream handle) {
    ENTER_STREAM(stream, handle);
    if (!stream->capture) return copy_bytes(to, from, size);
    return capture_add(stream,
                       (struct operation){CU_GRAPH_NODE_TYPE_MEMCPY, .address = to, .source = from, .size = size});
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
    ENTER_STREAM(stream, NULL);
    TRY(capture_forbid_on_stream(stream));
    queue_wait(stream->context->device, stream_position(stream));
    return copy_bytes(to, from, size);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size) { return cuMemcpy(to, (uintptr_t)from, size); }

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size) { return cuMemcpy((uintptr_t)to, from, size); }

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size) { return cuMemcpyAsync(to, from, size, NULL); }

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    return cuMemcpyAsync(to, (uintptr_t)from, size, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    return cuMemcpyAsync((uintptr_t)to, from, size, stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return cuMemcpyAsync(to, from, size, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream handle) {
    ENTER_STREAM(stream, handle);
    if (!stream->capture) return fill_bytes(to, value, size);
    return capture_add(stream,
                       (struct operation){CU_GRAPH_NODE_TYPE_MEMSET, .address = to, .fill = value, .size = size});
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t size) {
    return cuMemsetD8Async(to, value, size, NULL);
}
