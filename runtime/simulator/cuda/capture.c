/* Stream capture, with the rules that make an interposer's stray call ruin a program's graph. */
#include <stdlib.h>

#include "device_memory.h"
#include "work.h"

struct capture {
    uint64_t id;
    struct graph *graph;
    bool owns_graph, invalidated;
    CUstreamCaptureMode mode;
    pthread_t thread;
    struct stream *origin;
    LIST_HEAD(, stream) streams;
    LIST_ENTRY(capture) others;
};

static LIST_HEAD(, capture) captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static struct capture *capture_with_id(uint64_t id) {
    struct capture *capture;
    LIST_FOREACH(capture, &captures, others)
        if (capture->id == id) break;
    return capture;
}

static void add_stream(struct capture *capture, struct stream *stream) {
    stream->capture = capture;
    LIST_INSERT_HEAD(&capture->streams, stream, same_capture);
}

static void finish(struct capture *capture, bool keep_graph) {
    struct stream *stream;
    LIST_FOREACH(stream, &capture->streams, same_capture) stream->capture = NULL;
    if (!keep_graph && capture->owns_graph) object_destroy(capture->graph);
    LIST_REMOVE(capture, others);
    free(capture);
}

static CUresult invalidate(struct capture *capture, CUresult error) {
    capture->invalidated = true;
    return error;
}

CUresult capture_add(struct stream *stream, struct operation operation) {
    REQUIRE(!stream->capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    graph_add(stream->capture->graph, operation);
    return CUDA_SUCCESS;
}

CUresult capture_allocation(struct stream *stream, struct device *device, size_t size, CUdeviceptr *address) {
    REQUIRE(!stream->capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    VALID(device);
    *address = graph_freed_address(stream->capture->graph, device, size);
    if (!*address) TRY(graph_allocation_new(device, size, address));
    struct operation allocation = {CU_GRAPH_NODE_TYPE_MEM_ALLOC, .address = *address, .size = size, .device = device};
    return capture_add(stream, allocation);
}

uint64_t capture_id(const struct stream *stream) { return stream->capture ? stream->capture->id : 0; }

CUresult capture_join(struct stream *stream, uint64_t id) {
    struct capture *capture = capture_with_id(id);
    VALID(capture);
    if (!stream->capture) add_stream(capture, stream);
    return stream->capture == capture ? CUDA_SUCCESS : invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
}

void capture_leave(struct stream *stream) {
    if (!stream->capture) return;
    if (stream->capture->origin == stream) finish(stream->capture, false);
    else LIST_REMOVE(stream, same_capture);
}

static bool forbids_unsafe_calls(const struct capture *capture) {
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
    if (pthread_equal(capture->thread, pthread_self())) return true;
    return thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult capture_forbid_unsafe_call(void) {
    CUresult result = CUDA_SUCCESS;
    struct capture *capture;
    LIST_FOREACH(capture, &captures, others)
        if (forbids_unsafe_calls(capture)) result = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUresult capture_forbid_on_stream(const struct stream *stream) {
    return stream->capture ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) : CUDA_SUCCESS;
}

CUresult capture_forbid_on_event(const struct event *event) {
    struct capture *capture = capture_with_id(event->capture_id);
    return capture ? invalidate(capture, CUDA_ERROR_CAPTURED_EVENT) : CUDA_SUCCESS;
}

CUresult capture_forbid_in_context(const struct context *context) {
    CUresult result = CUDA_SUCCESS;
    struct capture *capture;
    LIST_FOREACH(capture, &captures, others)
        if (capture->origin->context == context) result = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

static struct capture *blocking_capture(const struct context *context) {
    struct capture *capture;
    LIST_FOREACH(capture, &captures, others)
        if (capture->origin->context == context && !(capture->origin->flags & CU_STREAM_NON_BLOCKING)) break;
    return capture;
}

CUresult capture_forbid_legacy_stream(const struct context *context) {
    struct capture *capture = blocking_capture(context);
    return capture ? invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) : CUDA_SUCCESS;
}

static CUresult begin(CUstream handle, struct graph *graph, CUstreamCaptureMode mode) {
    static uint64_t last_id;
    struct stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    VALID(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    REQUIRE(stream != stream->context->legacy_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    struct capture *capture = allocate_zeroed(sizeof *capture);
    *capture = (struct capture){.id = ++last_id,
                                .graph = graph ? graph : graph_new(),
                                .owns_graph = !graph,
                                .mode = mode,
                                .thread = pthread_self(),
                                .origin = stream};
    LIST_INSERT_HEAD(&captures, capture, others);
    add_stream(capture, stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode) {
    ENTER();
    return begin(handle, NULL, mode);
}

CUresult cuStreamBeginCapture(CUstream handle) {
    return cuStreamBeginCapture_v2(handle, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph_handle, const CUgraphNode *dependencies,
                                     const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode) {
    ENTER();
    FIND(graph, graph, GRAPH, graph_handle, CUDA_ERROR_INVALID_VALUE);
    return begin(handle, graph, mode);
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
    ENTER_STREAM(stream, handle);
    struct capture *capture = stream->capture;
    REQUIRE(capture, CUDA_ERROR_ILLEGAL_STATE);
    if (capture->origin != stream) return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    bool right_thread =
        capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || pthread_equal(capture->thread, pthread_self());
    bool intact = right_thread && !capture->invalidated;
    if (graph) *graph = intact ? (CUgraph)capture->graph : NULL;
    finish(capture, intact && graph);
    REQUIRE(right_thread, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    return intact ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id) {
    ENTER();
    struct stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    VALID(status);
    bool is_legacy = stream == stream->context->legacy_stream;
    REQUIRE(!is_legacy || !blocking_capture(stream->context), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (!stream->capture) *status = CU_STREAM_CAPTURE_STATUS_NONE;
    else
        *status = stream->capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id) *id = capture_id(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
    return cuStreamGetCaptureInfo(handle, status, NULL);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    VALID(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}
