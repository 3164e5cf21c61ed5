/* Handles. Their memory is reused but never unmapped, so a stale handle gives an error instead of a crash. */
#pragma once

#include <stddef.h>
#include <sys/queue.h>

enum kind {
    DESTROYED,
    CONTEXT,
    STREAM,
    EVENT,
    MODULE,
    FUNCTION,
    ALLOCATION,
    POOL,
    PHYSICAL_MEMORY,
    ARRAY,
    GRAPH,
    GRAPH_NODE,
    EXECUTABLE_GRAPH,
    KIND_COUNT
};

struct object {
    enum kind kind;
    void (*release)(void *object);
    LIST_ENTRY(object) siblings;
};

LIST_HEAD(object_list, object);

/* A zeroed object. Destroying `owner`, if there is one, destroys it too. */
void *object_new(enum kind kind, size_t size, struct object_list *owner, void (*release)(void *));
void object_destroy(void *object);
void object_destroy_all(struct object_list *objects);

/* The driver's bookkeeping is small, so the process ends if the host has no memory for it. */
void *allocate_zeroed(size_t size);

static inline void *object_of(const void *handle, enum kind kind) {
    return handle && ((const struct object *)handle)->kind == kind ? (void *)handle : NULL;
}

/* Declares `variable` for a handle, or returns `error`. */
#define FIND(type, variable, kind, handle, error) \
    struct type *variable = object_of(handle, kind); \
    REQUIRE(variable, error)
