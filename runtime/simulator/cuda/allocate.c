/* Plain, pitched, managed and pinned allocations. */
#include <stdlib.h>

#include "device_memory.h"
#include "work.h"

#define PITCH_ALIGNMENT 512

static void release_pages(void *object) {
    struct allocation *allocation = object;
    device_refund(allocation->device, allocation->backing.size);
    allocation_release(allocation);
}

CUresult allocate_pages(enum family family, struct context *context, size_t size, struct object_list *owner,
                        struct allocation **allocation) {
    TRY(device_charge(context->device, round_up(size, PAGE)));
    *allocation = allocation_new(family, context->device, size, owner, release_pages);
    if (*allocation) return CUDA_SUCCESS;
    device_refund(context->device, round_up(size, PAGE));
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult allocation_free(CUdeviceptr address) {
    struct allocation *allocation = allocation_at(address);
    VALID(allocation && allocation->family != RESERVATION && allocation->family != IMPORTED);
    if (allocation->family == GRAPH_OWNED) {
        VALID(allocation->live);
        graph_allocation_set_live(allocation, false);
    } else {
        object_destroy(allocation);
    }
    return CUDA_SUCCESS;
}

CUresult allocate_plain(const struct context *context, size_t size, CUdeviceptr *address) {
    TRY(capture_forbid_unsafe_call());
    struct context *owner = context->memory_owner;
    if (size <= SMALL_LIMIT) return heap_allocate(owner, size, address);
    struct allocation *allocation = NULL;
    TRY(allocate_pages(PLAIN, owner, size, &owner->objects, &allocation));
    *address = allocation->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    ENTER_CONTEXT(context);
    VALID(address && size);
    return allocate_plain(context, size, address);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height, unsigned element_size) {
    VALID(pitch && (element_size == 4 || element_size == 8 || element_size == 16));
    size_t size;
    *pitch = round_up(width, PITCH_ALIGNMENT);
    REQUIRE(!__builtin_mul_overflow(*pitch, height, &size), CUDA_ERROR_OUT_OF_MEMORY);
    return cuMemAlloc_v2(address, size);
}

/* Managed pages reach a card only when a kernel touches them, so here they never do. */
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) {
    ENTER_CONTEXT(context);
    VALID(address && size && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    TRY(capture_forbid_unsafe_call());
    const struct allocation *allocation =
        allocation_new(MANAGED, context->device, size, &context->memory_owner->objects, allocation_release);
    REQUIRE(allocation, CUDA_ERROR_OUT_OF_MEMORY);
    *address = allocation->address;
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER();
    if (!address) return CUDA_SUCCESS;
    TRY(capture_forbid_unsafe_call());
    struct context *context = NULL;
    if (current_context(&context) == CUDA_SUCCESS) context_wait(context);
    return allocation_free(address);
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
    ENTER_CONTEXT(context);
    reap_dead_processes();
    size_t total = device_capacity(context->device), used = device_used(context->device);
    if (free_bytes) *free_bytes = total - MIN(used, total);
    if (total_bytes) *total_bytes = total;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
    ENTER_CONTEXT(context);
    VALID(pointer);
    TRY(capture_forbid_unsafe_call());
    *pointer = malloc(size);
    return *pointer ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemAllocHost_v2(void **pointer, size_t size) { return cuMemHostAlloc(pointer, size, 0); }

CUresult cuMemFreeHost(void *pointer) {
    ENTER();
    free(pointer);
    return CUDA_SUCCESS;
}
