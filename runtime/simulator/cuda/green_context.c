/* A green context has its own streams, and keeps its memory in the primary context. Its SM share is not modelled. */
#include "driver.h"

CUresult cuDeviceGetDevResource(CUdevice ordinal, CUdevResource *resource, CUdevResourceType type) {
    ENTER_DEVICE(device, ordinal);
    VALID(resource);
    REQUIRE(type == CU_DEV_RESOURCE_TYPE_SM, CUDA_ERROR_INVALID_RESOURCE_TYPE);
    *resource = (CUdevResource){.type = type, .sm.smCount = (unsigned)device->card->multiprocessors};
    return CUDA_SUCCESS;
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *description, CUdevResource *resources, unsigned count) {
    static char any_resources;
    VALID(description && resources && count);
    *description = (CUdevResourceDesc)&any_resources;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxCreate(CUgreenCtx *handle, CUdevResourceDesc description, CUdevice ordinal, unsigned flags) {
    ENTER_DEVICE(device, ordinal);
    VALID(handle && description && flags == CU_GREEN_CTX_DEFAULT_STREAM);
    TRY(primary_retain(device));
    struct context *context = context_new(device);
    context->memory_owner = device->primary;
    *handle = (CUgreenCtx)context;
    return context_activate(context, 0);
}

CUresult cuGreenCtxDestroy(CUgreenCtx handle) {
    ENTER();
    FIND(context, context, CONTEXT, handle, CUDA_ERROR_INVALID_CONTEXT);
    struct device *device = context->device;
    context_deactivate(context);
    object_destroy(context);
    return primary_release(device);
}

CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx handle) {
    ENTER();
    VALID(context && object_of(handle, CONTEXT));
    *context = (CUcontext)handle;
    return CUDA_SUCCESS;
}
