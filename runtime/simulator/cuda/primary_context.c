/* A device's primary context keeps its handle through every release and reset. */
#include "driver.h"

static bool is_active(const struct device *device) { return device->primary && device->primary->active; }

CUresult primary_retain(struct device *device) {
    if (!is_active(device)) sleep_unlocked(device->card->context_ms * MILLISECOND);
    if (!device->primary) device->primary = context_new(device);
    if (!is_active(device)) TRY(context_activate(device->primary, device->card->context_memory));
    device->primary_references++;
    return CUDA_SUCCESS;
}

CUresult primary_release(struct device *device) {
    REQUIRE(device->primary_references, CUDA_ERROR_INVALID_CONTEXT);
    if (--device->primary_references == 0) context_deactivate(device->primary);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    VALID(handle);
    TRY(primary_retain(device));
    *handle = (CUcontext)device->primary;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    return primary_release(device);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) { return cuDevicePrimaryCtxRelease_v2(ordinal); }

CUresult cuDevicePrimaryCtxReset_v2(CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    if (device->primary) context_deactivate(device->primary);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice ordinal) { return cuDevicePrimaryCtxReset_v2(ordinal); }

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice ordinal, unsigned flags) {
    ENTER_DEVICE(device, ordinal);
    device->primary_flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned *flags, int *active) {
    ENTER_DEVICE(device, ordinal);
    VALID(flags && active);
    *flags = device->primary_flags;
    *active = is_active(device);
    return CUDA_SUCCESS;
}
