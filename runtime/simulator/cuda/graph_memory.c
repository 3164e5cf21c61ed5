/* A graph's allocation has its address from the start, and takes memory only while it is live after a launch. */
#include "device_memory.h"

static void destroy_if_unused(struct allocation *allocation) {
    if (!allocation->live && !allocation->graphs) object_destroy(allocation);
}

CUresult graph_allocation_new(struct device *device, size_t size, CUdeviceptr *address) {
    const struct allocation *allocation = allocation_new(GRAPH_OWNED, device, size, NULL, allocation_release);
    REQUIRE(allocation, CUDA_ERROR_OUT_OF_MEMORY);
    *address = allocation->address;
    return CUDA_SUCCESS;
}

void graph_allocation_hold(CUdeviceptr address) { allocation_at(address)->graphs++; }

void graph_allocation_drop(CUdeviceptr address) {
    struct allocation *allocation = allocation_at(address);
    allocation->graphs--;
    destroy_if_unused(allocation);
}

void graph_allocation_set_live(struct allocation *allocation, bool live) {
    if (allocation->live == live) return;
    allocation->live = live;
    if (live) allocation->device->graph_used += allocation->backing.size;
    else allocation->device->graph_used -= allocation->backing.size;
    destroy_if_unused(allocation);
}

/* Graphs reuse one reserve, which only a trim makes smaller. */
CUresult graph_memory_reserve(struct device *device, size_t more) {
    size_t reserved = MAX(device->graph_reserved, round_up(device->graph_used + more, POOL_STEP));
    TRY(device_resize(device, device->graph_reserved, reserved));
    device->graph_reserved = reserved;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGraphMemTrim(CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    size_t kept = round_up(device->graph_used, POOL_STEP);
    device_refund(device, device->graph_reserved - kept);
    device->graph_reserved = kept;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice ordinal, CUgraphMem_attribute attribute, void *value) {
    ENTER_DEVICE(device, ordinal);
    VALID(value);
    switch (attribute) {
    case CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT: *(cuuint64_t *)value = device->graph_reserved; break;
    case CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT: *(cuuint64_t *)value = device->graph_used; break;
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}
