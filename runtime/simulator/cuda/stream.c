#include "device_memory.h"
#include "work.h"

_Thread_local bool null_stream_is_per_thread;

static void release_stream(void *object) {
    struct stream *stream = object;
    capture_leave(stream);
    if (stream->thread) LIST_REMOVE(stream, same_context);
}

struct stream *stream_new(struct context *context, unsigned flags) {
    struct stream *stream = object_new(STREAM, sizeof *stream, &context->objects, release_stream);
    stream->context = context;
    stream->flags = flags;
    return stream;
}

static struct stream *thread_stream(struct context *context) {
    struct stream *stream;
    LIST_FOREACH(stream, &context->thread_streams, same_context)
        if (pthread_equal(stream->thread, pthread_self())) return stream;
    stream = stream_new(context, CU_STREAM_DEFAULT);
    stream->thread = pthread_self();
    LIST_INSERT_HEAD(&context->thread_streams, stream, same_context);
    return stream;
}

static bool is_default(CUstream handle) {
    return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

static bool is_legacy(const struct stream *stream) { return stream == stream->context->legacy_stream; }

CUresult stream_find(CUstream handle, struct stream **stream) {
    if (!is_default(handle)) {
        *stream = object_of(handle, STREAM);
        return *stream ? context_survives((*stream)->context) : CUDA_ERROR_INVALID_HANDLE;
    }
    struct context *context = NULL;
    TRY(current_context(&context));
    bool per_thread = handle ? handle == CU_STREAM_PER_THREAD : null_stream_is_per_thread;
    *stream = per_thread ? thread_stream(context) : context->legacy_stream;
    return CUDA_SUCCESS;
}

CUresult stream_use(CUstream handle, struct stream **stream) {
    TRY(stream_find(handle, stream));
    return is_legacy(*stream) ? capture_forbid_legacy_stream((*stream)->context) : CUDA_SUCCESS;
}

/* The legacy stream and the blocking streams wait for each other. */
uint64_t stream_position(const struct stream *stream) {
    if (is_legacy(stream)) return stream->context->blocking_position;
    if (stream->flags & CU_STREAM_NON_BLOCKING) return stream->position;
    return MAX(stream->position, stream->context->legacy_stream->position);
}

void stream_move_to(struct stream *stream, uint64_t position) {
    struct context *context = stream->context;
    stream->position = MAX(stream->position, position);
    context->position = MAX(context->position, position);
    if (!(stream->flags & CU_STREAM_NON_BLOCKING))
        context->blocking_position = MAX(context->blocking_position, position);
}

void stream_run(struct stream *stream, uint64_t duration) {
    if (!duration) return;
    struct device *device = stream->context->device;
    stream_move_to(stream, queue_submit(device, duration));
    queue_wait_for_room(device);
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
    ENTER_CONTEXT(context);
    VALID(handle && flags <= CU_STREAM_NON_BLOCKING);
    *handle = (CUstream)stream_new(context, flags);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority) {
    return cuStreamCreate(handle, flags);
}

CUresult cuStreamDestroy_v2(CUstream handle) {
    ENTER();
    REQUIRE(!is_default(handle) && object_of(handle, STREAM), CUDA_ERROR_INVALID_HANDLE);
    object_destroy(handle);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream handle) { return cuStreamDestroy_v2(handle); }

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context) {
    ENTER();
    struct stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    VALID(context);
    *context = (CUcontext)stream->context;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream handle, unsigned *flags) {
    ENTER();
    struct stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    VALID(flags);
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream handle) {
    ENTER_STREAM(stream, handle);
    TRY(capture_forbid_on_stream(stream));
    TRY(capture_forbid_unsafe_call());
    return queue_reached(stream->context->device, stream_position(stream)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream handle) {
    ENTER_STREAM(stream, handle);
    TRY(capture_forbid_on_stream(stream));
    TRY(capture_forbid_unsafe_call());
    queue_wait(stream->context->device, stream_position(stream));
    pools_release_unused();
    return CUDA_SUCCESS;
}
