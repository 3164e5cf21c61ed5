/* Streams, events, graphs and the kernel time that they queue. */
#pragma once

#include <pthread.h>

#include "driver.h"

/* One step of a stream or a graph. */
struct operation {
    CUgraphNodeType type;
    uint64_t duration;
    CUdeviceptr address, source;
    size_t size;
    unsigned char fill;
    struct device *device;
    struct graph *child;
};

struct stream {
    struct object object;
    struct context *context;
    unsigned flags;
    uint64_t position;
    struct capture *capture;
    LIST_ENTRY(stream) same_capture;
    pthread_t thread; /* of a per-thread default stream */
    LIST_ENTRY(stream) same_context;
};

struct event {
    struct object object;
    struct context *context;
    unsigned flags;
    bool recorded;
    uint64_t position, time; /* the time is zero until the card reaches the position */
    uint64_t capture_id;
    TAILQ_ENTRY(event) unstamped;
};

struct graph_node {
    struct object object;
    struct operation operation;
    TAILQ_ENTRY(graph_node) order;
};

/* Nodes run in the order that they were added, which always respects their dependencies. */
struct graph {
    struct object object;
    TAILQ_HEAD(, graph_node) nodes;
};

/* queue.c: all of a process's streams feed one queue on each card. Waiting releases the driver's lock. */
void queue_reset(struct device *device);
uint64_t queue_submit(struct device *device, uint64_t duration);
void queue_wait_for_room(struct device *device);
bool queue_reached(struct device *device, uint64_t position);
void queue_wait(struct device *device, uint64_t position);
void queue_stamp(struct event *event);
void queue_forget(struct event *event);

/* stream.c */
extern _Thread_local bool null_stream_is_per_thread;
struct stream *stream_new(struct context *context, unsigned flags);
CUresult stream_find(CUstream handle, struct stream **stream);
CUresult stream_use(CUstream handle, struct stream **stream);
uint64_t stream_position(const struct stream *stream);
void stream_move_to(struct stream *stream, uint64_t position);
void stream_run(struct stream *stream, uint64_t duration);

#define ENTER_STREAM(stream, handle) \
    ENTER(); \
    struct stream *stream = NULL; \
    TRY(stream_use(handle, &stream))

/* capture.c: each `forbid` invalidates the captures that the call conflicts with. */
CUresult capture_add(struct stream *stream, struct operation operation);
CUresult capture_allocation(struct stream *stream, struct device *device, size_t size, CUdeviceptr *address);
uint64_t capture_id(const struct stream *stream);
CUresult capture_join(struct stream *stream, uint64_t id);
void capture_leave(struct stream *stream);
CUresult capture_forbid_unsafe_call(void);
CUresult capture_forbid_on_stream(const struct stream *stream);
CUresult capture_forbid_on_event(const struct event *event);
CUresult capture_forbid_in_context(const struct context *context);
CUresult capture_forbid_legacy_stream(const struct context *context);

/* graph.c */
struct graph *graph_new(void);
CUdeviceptr graph_freed_address(const struct graph *graph, const struct device *device, size_t size);
struct graph *graph_copy(const struct graph *original);
struct graph_node *graph_add(struct graph *graph, struct operation operation);

/* module.c */
CUresult kernel_duration(CUfunction handle, void **parameters, void **extra, uint64_t *duration);
