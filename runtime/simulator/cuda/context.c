#include <string.h>

#include "device_memory.h"
#include "work.h"

#define STACK_DEPTH 64
#define DEFAULT_STACK_SIZE 1024

static _Thread_local struct context *stack[STACK_DEPTH];
static _Thread_local unsigned depth;

/* A context stays dead after its card comes back. */
CUresult context_survives(const struct context *context) {
    return context->losses == card_losses(context->device->card) ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_FAILED;
}

static CUresult usable(struct context *found, struct context **context) {
    REQUIRE(found, CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(object_of(found, CONTEXT) && found->active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    *context = found;
    return context_survives(found);
}

CUresult current_context(struct context **context) { return usable(depth ? stack[depth - 1] : NULL, context); }

CUresult given_or_current_context(CUcontext handle, struct context **context) {
    return handle ? usable((struct context *)handle, context) : current_context(context);
}

struct context *context_new(struct device *device) {
    struct context *context = object_new(CONTEXT, sizeof *context, NULL, NULL);
    context->device = device;
    context->memory_owner = context;
    return context;
}

CUresult context_activate(struct context *context, size_t overhead) {
    context->losses = card_losses(context->device->card);
    REQUIRE(!card_is_lost(context->device->card), CUDA_ERROR_DEVICE_UNAVAILABLE);
    TRY(device_charge(context->device, overhead));
    context->device->card->state->contexts[own_slot]++;
    context->overhead = overhead;
    context->active = true;
    memset(context->limits, 0, sizeof context->limits);
    context->limits[CU_LIMIT_STACK_SIZE] = DEFAULT_STACK_SIZE;
    context->limits[CU_LIMIT_MALLOC_HEAP_SIZE] = 8 * MIB;
    context->limits[CU_LIMIT_PRINTF_FIFO_SIZE] = MIB;
    context->legacy_stream = stream_new(context, CU_STREAM_DEFAULT);
    return CUDA_SUCCESS;
}

void context_wait(const struct context *context) { queue_wait(context->device, context->position); }

void context_deactivate(struct context *context) {
    context_wait(context);
    if (!context->active) return;
    context->active = false;
    object_destroy_all(&context->objects);
    heap_destroy(context);
    device_refund(context->device, context->overhead);
    context->device->card->state->contexts[own_slot]--;
}

static CUresult push(CUcontext handle) {
    REQUIRE(object_of(handle, CONTEXT), CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(depth < STACK_DEPTH, CUDA_ERROR_OUT_OF_MEMORY);
    stack[depth++] = (struct context *)handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    VALID(handle);
    sleep_unlocked(device->card->context_ms * MILLISECOND);
    struct context *context = context_new(device);
    CUresult result = context_activate(context, device->card->context_memory);
    if (result != CUDA_SUCCESS) {
        object_destroy(context);
        return result;
    }
    *handle = (CUcontext)context;
    return push(*handle);
}

CUresult cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinities, int count, unsigned flags,
                        CUdevice ordinal) {
    return cuCtxCreate_v2(handle, flags, ordinal);
}

CUresult cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *parameters, unsigned flags, CUdevice ordinal) {
    return cuCtxCreate_v2(handle, flags, ordinal);
}

CUresult cuCtxDestroy_v2(CUcontext handle) {
    ENTER();
    VALID(handle);
    FIND(context, context, CONTEXT, handle, CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(context->memory_owner != context->device->primary, CUDA_ERROR_INVALID_CONTEXT);
    context_deactivate(context);
    object_destroy(context);
    if (depth && stack[depth - 1] == context) depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext handle) { return cuCtxDestroy_v2(handle); }

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
    ENTER();
    VALID(handle);
    return push(handle);
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle) {
    ENTER();
    REQUIRE(depth, CUDA_ERROR_INVALID_CONTEXT);
    depth--;
    if (handle) *handle = (CUcontext)stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext handle) {
    ENTER();
    REQUIRE(!handle || object_of(handle, CONTEXT), CUDA_ERROR_INVALID_CONTEXT);
    if (depth) depth--;
    return handle ? push(handle) : CUDA_SUCCESS;
}

/* These two read only the thread's own state, and take no lock: interposers call them on every operation. */
CUresult cuCtxGetCurrent(CUcontext *handle) {
    REQUIRE(driver_ready, CUDA_ERROR_NOT_INITIALIZED);
    VALID(handle);
    *handle = depth ? (CUcontext)stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice_v2(CUdevice *ordinal, CUcontext handle) {
    REQUIRE(driver_ready, CUDA_ERROR_NOT_INITIALIZED);
    VALID(ordinal);
    const struct context *context = handle ? (struct context *)handle : depth ? stack[depth - 1] : NULL;
    REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(object_of(context, CONTEXT), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    *ordinal = device_ordinal(context->device);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *ordinal) { return cuCtxGetDevice_v2(ordinal, NULL); }

CUresult cuCtxSynchronize_v2(CUcontext handle) {
    ENTER();
    struct context *context = NULL;
    TRY(given_or_current_context(handle, &context));
    TRY(capture_forbid_in_context(context));
    context_wait(context);
    pools_release_unused();
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) { return cuCtxSynchronize_v2(NULL); }

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
    ENTER_CONTEXT(context);
    VALID(value && limit < CU_LIMIT_MAX);
    *value = context->limits[limit];
    return CUDA_SUCCESS;
}

/* Every thread that the card can hold gets a stack at once. The default size is part of a context's cost. */
static size_t stack_memory(const struct card *card, size_t stack_size) {
    size_t threads = (size_t)card->multiprocessors * (size_t)card->threads_per_multiprocessor;
    return round_up(threads * (MAX(stack_size, DEFAULT_STACK_SIZE) - DEFAULT_STACK_SIZE), PAGE);
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
    ENTER_CONTEXT(context);
    VALID(limit < CU_LIMIT_MAX);
    if (limit == CU_LIMIT_STACK_SIZE) {
        VALID(value <= MIB / 2);
        size_t before = stack_memory(context->device->card, context->limits[limit]);
        size_t after = stack_memory(context->device->card, value);
        TRY(device_resize(context->device, before, after));
        context->overhead += after - before;
    }
    context->limits[limit] = value;
    return CUDA_SUCCESS;
}
