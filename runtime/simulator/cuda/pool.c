/* Stream-ordered allocation. A pool takes memory from its card in steps, and keeps it until a trim or a
 * synchronisation. */
#include "device_memory.h"
#include "work.h"

struct pool {
    struct object object;
    struct device *device; /* null for a pool of host memory */
    size_t reserved, used, reserved_high, used_high, release_threshold, max_size;
    bool destroyed; /* it lasts until its last block is freed */
};

static struct object_list pools;

#define FIND_POOL(variable, handle) \
    FIND(pool, variable, POOL, handle, CUDA_ERROR_INVALID_VALUE); \
    VALID(!variable->destroyed)

static struct pool *pool_new(struct device *device) {
    struct pool *pool = object_new(POOL, sizeof *pool, &pools, NULL);
    pool->device = device;
    return pool;
}

static struct pool *default_pool(struct device *device) {
    if (!device->default_pool) device->default_pool = pool_new(device);
    return device->default_pool;
}

static struct pool *current_pool(struct device *device) {
    return device->current_pool ? device->current_pool : default_pool(device);
}

static void trim(struct pool *pool, size_t keep) {
    size_t kept = MIN(pool->reserved, round_up(MAX(keep, pool->used), POOL_STEP));
    device_refund(pool->device, pool->reserved - kept);
    pool->reserved = kept;
}

static void settle_destroyed(struct pool *pool) {
    trim(pool, 0);
    if (!pool->used) object_destroy(pool);
}

void pools_release_unused(void) {
    struct object *object;
    LIST_FOREACH(object, &pools, siblings) trim((struct pool *)object, ((struct pool *)object)->release_threshold);
}

static void release_block(void *object) {
    struct allocation *allocation = object;
    struct pool *pool = allocation->pool;
    pool->used -= allocation->size;
    allocation_release(allocation);
    if (pool->destroyed) settle_destroyed(pool);
}

static CUresult allocate(struct pool *pool, struct stream *stream, size_t size, CUdeviceptr *address) {
    VALID(address);
    *address = 0;
    if (!size) return CUDA_SUCCESS;
    if (stream->capture) return capture_allocation(stream, pool->device, size, address);
    REQUIRE(size <= SIZE_MAX / 2, CUDA_ERROR_OUT_OF_MEMORY);
    size_t reserved = MAX(pool->reserved, round_up(pool->used + size, POOL_STEP));
    REQUIRE(!pool->max_size || reserved <= round_up(pool->max_size, POOL_STEP), CUDA_ERROR_OUT_OF_MEMORY);
    TRY(device_resize(pool->device, pool->reserved, reserved));
    pool->reserved = reserved;
    struct allocation *allocation = allocation_new(POOLED, pool->device, size, NULL, release_block);
    REQUIRE(allocation, CUDA_ERROR_OUT_OF_MEMORY);
    allocation->pool = pool;
    pool->used += size;
    pool->used_high = MAX(pool->used_high, pool->used);
    pool->reserved_high = MAX(pool->reserved_high, pool->reserved);
    *address = allocation->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream handle) {
    ENTER_STREAM(stream, handle);
    return allocate(current_pool(stream->context->device), stream, size, address);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool_handle, CUstream handle) {
    ENTER_STREAM(stream, handle);
    FIND_POOL(pool, pool_handle);
    return allocate(pool, stream, size, address);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
    ENTER_STREAM(stream, handle);
    if (!address) return CUDA_SUCCESS;
    if (!stream->capture) return allocation_free(address);
    const struct allocation *allocation = allocation_at(address);
    VALID(allocation && allocation->family == GRAPH_OWNED);
    return capture_add(stream, (struct operation){CU_GRAPH_NODE_TYPE_MEM_FREE, .address = address});
}

CUresult cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties) {
    ENTER();
    VALID(handle && properties && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
    struct device *device = NULL;
    TRY(location_device(&properties->location, &device));
    struct pool *pool = pool_new(device);
    pool->max_size = properties->maxSize;
    *handle = (CUmemoryPool)pool;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool handle) {
    ENTER();
    FIND_POOL(pool, handle);
    if (pool->device) {
        VALID(pool != pool->device->default_pool);
        if (pool->device->current_pool == pool) pool->device->current_pool = NULL;
    }
    pool->destroyed = true;
    settle_destroyed(pool);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t keep) {
    ENTER();
    FIND_POOL(pool, handle);
    trim(pool, keep);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    ENTER();
    FIND_POOL(pool, handle);
    VALID(value);
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: *(cuuint64_t *)value = pool->release_threshold; break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: *(cuuint64_t *)value = pool->reserved; break;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: *(cuuint64_t *)value = pool->reserved_high; break;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: *(cuuint64_t *)value = pool->used; break;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH: *(cuuint64_t *)value = pool->used_high; break;
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    ENTER();
    FIND_POOL(pool, handle);
    VALID(value);
    REQUIRE(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, CUDA_ERROR_NOT_SUPPORTED);
    pool->release_threshold = *(const cuuint64_t *)value;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *handle, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    VALID(handle);
    *handle = (CUmemoryPool)default_pool(device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetMemPool(CUmemoryPool *handle, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    VALID(handle);
    *handle = (CUmemoryPool)current_pool(device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceSetMemPool(CUdevice ordinal, CUmemoryPool handle) {
    ENTER_DEVICE(device, ordinal);
    FIND_POOL(pool, handle);
    VALID(pool->device == device);
    device->current_pool = pool;
    return CUDA_SUCCESS;
}

CUresult cuMemSetMemPool(CUmemLocation *location, CUmemAllocationType type, CUmemoryPool handle) {
    VALID(location);
    REQUIRE(location->type == CU_MEM_LOCATION_TYPE_DEVICE && type == CU_MEM_ALLOCATION_TYPE_PINNED,
            CUDA_ERROR_NOT_SUPPORTED);
    return cuDeviceSetMemPool(location->id, handle);
}
