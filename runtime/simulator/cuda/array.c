/* Arrays take memory, but hold no bytes here. Sparse and deferred ones take only what is mapped into them. */
#include <stdlib.h>
#include <string.h>

#include "device_memory.h"
#include "work.h"

#define MAX_EXTENT 131072
#define ROW_ALIGNMENT 64
#define HEIGHT_ALIGNMENT 8

struct tile {
    CUarrayMapInfo place;
    struct physical_memory *memory;
    LIST_ENTRY(tile) others;
};

struct array {
    struct object object;
    bool mappable;
    CUdeviceptr memory;
    LIST_HEAD(, tile) tiles;
};

static size_t channel_bytes(CUarray_format format) {
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4;
    default: return 0;
    }
}

static size_t array_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels) {
    bool depth_shrinks = !(shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP));
    size_t total = 0, element = channel_bytes(shape->Format) * shape->NumChannels;
    for (unsigned level = 0; level < levels && MAX(MAX(shape->Width, shape->Height), shape->Depth) >> level; level++) {
        size_t row = round_up(MAX(shape->Width >> level, 1) * element, ROW_ALIGNMENT);
        size_t rows = round_up(MAX(shape->Height >> level, 1), HEIGHT_ALIGNMENT);
        total += row * rows * MAX(depth_shrinks ? shape->Depth >> level : shape->Depth, 1);
    }
    return total;
}

static void remove_tile(struct tile *tile) {
    LIST_REMOVE(tile, others);
    physical_memory_drop(tile->memory);
    free(tile);
}

static void release_array(void *object) {
    struct array *array = object;
    while (!LIST_EMPTY(&array->tiles)) remove_tile(LIST_FIRST(&array->tiles));
    if (array->memory) allocation_free(array->memory);
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels) {
    ENTER_CONTEXT(context);
    VALID(handle && shape && shape->Width && channel_bytes(shape->Format));
    VALID(shape->NumChannels == 1 || shape->NumChannels == 2 || shape->NumChannels == 4);
    VALID(shape->Width <= MAX_EXTENT && shape->Height <= MAX_EXTENT && shape->Depth <= MAX_EXTENT);
    bool mappable = shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING);
    CUdeviceptr memory = 0;
    if (!mappable) TRY(allocate_plain(context, array_bytes(shape, MAX(levels, 1)), &memory));
    /* A context destroys its newest objects first, so the array goes before its memory. */
    struct array *array = object_new(ARRAY, sizeof *array, &context->memory_owner->objects, release_array);
    array->mappable = mappable;
    array->memory = memory;
    *handle = (CUmipmappedArray)array;
    return CUDA_SUCCESS;
}

CUresult cuArray3DCreate_v2(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    return cuMipmappedArrayCreate((CUmipmappedArray *)handle, shape, 1);
}

CUresult cuArrayCreate_v2(CUarray *handle, const CUDA_ARRAY_DESCRIPTOR *shape) {
    VALID(shape);
    CUDA_ARRAY3D_DESCRIPTOR flat = {shape->Width, shape->Height, .Format = shape->Format,
                                    .NumChannels = shape->NumChannels};
    return cuArray3DCreate_v2(handle, &flat);
}

CUresult cuArrayDestroy(CUarray handle) {
    ENTER();
    FIND(array, array, ARRAY, handle, CUDA_ERROR_INVALID_HANDLE);
    object_destroy(array);
    return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray handle) { return cuArrayDestroy((CUarray)handle); }

static bool same_place(const CUarrayMapInfo *left, const CUarrayMapInfo *right) {
    return left->subresourceType == right->subresourceType &&
           memcmp(&left->subresource, &right->subresource, sizeof left->subresource) == 0;
}

static CUresult map_tile(const CUarrayMapInfo *place) {
    FIND(array, array, ARRAY, place->resource.array, CUDA_ERROR_INVALID_HANDLE);
    VALID(array->mappable);
    struct physical_memory *memory = NULL;
    if (place->memOperationType == CU_MEM_OPERATION_TYPE_MAP) {
        memory = physical_memory_hold(place->memHandle.memHandle);
        VALID(memory);
    }
    struct tile *tile;
    LIST_FOREACH(tile, &array->tiles, others)
        if (same_place(&tile->place, place)) break;
    if (tile) remove_tile(tile);
    if (!memory) return CUDA_SUCCESS;
    tile = allocate_zeroed(sizeof *tile);
    *tile = (struct tile){*place, memory};
    LIST_INSERT_HEAD(&array->tiles, tile, others);
    return CUDA_SUCCESS;
}

CUresult cuMemMapArrayAsync(CUarrayMapInfo *places, unsigned count, CUstream handle) {
    ENTER_STREAM(stream, handle);
    VALID(places);
    for (unsigned index = 0; index < count; index++) TRY(map_tile(&places[index]));
    return CUDA_SUCCESS;
}
