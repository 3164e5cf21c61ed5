#include "device_memory.h"
#include "work.h"

#define FIND_EVENT(variable, handle) FIND(event, variable, EVENT, handle, CUDA_ERROR_INVALID_HANDLE)

static void release_event(void *event) { queue_forget(event); }

static bool is_complete(const struct event *event) {
    return !event->recorded || queue_reached(event->context->device, event->position);
}

CUresult cuEventCreate(CUevent *handle, unsigned flags) {
    ENTER_CONTEXT(context);
    VALID(handle);
    struct event *event = object_new(EVENT, sizeof *event, &context->objects, release_event);
    event->context = context;
    event->flags = flags;
    *handle = (CUevent)event;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent handle) {
    ENTER();
    FIND_EVENT(event, handle);
    object_destroy(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle) {
    ENTER_STREAM(stream, stream_handle);
    FIND_EVENT(event, handle);
    REQUIRE(event->context->memory_owner == stream->context->memory_owner, CUDA_ERROR_INVALID_HANDLE);
    queue_forget(event);
    event->capture_id = capture_id(stream);
    if (event->capture_id) return CUDA_SUCCESS;
    event->position = stream_position(stream);
    queue_stamp(event);
    event->recorded = true;
    return CUDA_SUCCESS;
}

CUresult cuEventRecordWithFlags(CUevent handle, CUstream stream, unsigned flags) {
    return cuEventRecord(handle, stream);
}

CUresult cuEventQuery(CUevent handle) {
    ENTER();
    FIND_EVENT(event, handle);
    TRY(capture_forbid_on_event(event));
    TRY(capture_forbid_unsafe_call());
    return is_complete(event) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent handle) {
    ENTER();
    FIND_EVENT(event, handle);
    TRY(capture_forbid_on_event(event));
    TRY(capture_forbid_unsafe_call());
    if (event->recorded) queue_wait(event->context->device, event->position);
    pools_release_unused();
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start_handle, CUevent end_handle) {
    ENTER();
    VALID(milliseconds);
    FIND_EVENT(start, start_handle);
    FIND_EVENT(end, end_handle);
    REQUIRE(start->recorded && end->recorded, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(!((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING), CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(is_complete(start) && is_complete(end) && start->time && end->time, CUDA_ERROR_NOT_READY);
    *milliseconds = (float)((double)(int64_t)(end->time - start->time) / MILLISECOND);
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    return cuEventElapsedTime_v2(milliseconds, start, end);
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags) {
    ENTER_STREAM(stream, stream_handle);
    FIND_EVENT(event, handle);
    if (event->capture_id) return capture_join(stream, event->capture_id);
    if (!event->recorded) return CUDA_SUCCESS;
    /* Positions on two cards do not compare, so there the host waits. */
    if (event->context->device == stream->context->device) stream_move_to(stream, event->position);
    else queue_wait(event->context->device, event->position);
    return CUDA_SUCCESS;
}
