/* What every part of the simulated libcuda shares. One lock guards all of a process's driver state. */
#pragma once

/* Declares every version of every function under its own symbol. */
#define __CUDA_API_VERSION_INTERNAL
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <sys/param.h>
#include <sys/queue.h>

#include "../node/node.h"
#include "object.h"

#define EXPORT __attribute__((visibility("default")))
#define PAGE (2 * MIB)
#define QUEUE_DEPTH 1024

#define REQUIRE(condition, error) \
    do { \
        if (!(condition)) return error; \
    } while (0)
#define VALID(condition) REQUIRE(condition, CUDA_ERROR_INVALID_VALUE)
#define TRY(call) \
    do { \
        CUresult tried = (call); \
        if (tried != CUDA_SUCCESS) return tried; \
    } while (0)

/* Holds the driver's lock until the function returns. */
#define ENTER() \
    REQUIRE(driver_ready, CUDA_ERROR_NOT_INITIALIZED); \
    __attribute__((cleanup(leave_driver), unused)) int entered = enter_driver()
#define ENTER_DEVICE(device, ordinal) \
    ENTER(); \
    struct device *device = device_at(ordinal); \
    REQUIRE(device, CUDA_ERROR_INVALID_DEVICE)
#define ENTER_CONTEXT(context) \
    ENTER(); \
    struct context *context = NULL; \
    TRY(current_context(&context))

struct device {
    const struct card *card;
    struct context *primary;
    unsigned primary_references, primary_flags;
    struct pool *default_pool, *current_pool;
    size_t graph_reserved, graph_used;
    uint64_t launches, launch_positions[QUEUE_DEPTH];
    TAILQ_HEAD(event_queue, event) unstamped_events;
};

struct context {
    struct object object;
    struct device *device;
    bool active;
    uint8_t losses; /* its card's count when it began */
    struct context *memory_owner; /* itself, or the primary context under a green one */
    size_t overhead, limits[CU_LIMIT_MAX];
    uint64_t position, blocking_position; /* where all its work ends, and the work of its blocking streams */
    struct stream *legacy_stream;
    LIST_HEAD(stream_list, stream) thread_streams;
    struct heap *heap;
    struct object_list objects;
};

/* init.c */
extern _Atomic bool driver_ready;
extern const int driver_cuda_version;
int enter_driver(void);
void leave_driver(const int *entered);
void sleep_unlocked(uint64_t nanoseconds);

/* device.c */
CUresult find_devices(void);
struct device *device_at(CUdevice ordinal);
CUdevice device_ordinal(const struct device *device);

/* context.c */
CUresult context_survives(const struct context *context);
CUresult current_context(struct context **context);
CUresult given_or_current_context(CUcontext handle, struct context **context);
struct context *context_new(struct device *device);
CUresult context_activate(struct context *context, size_t overhead);
void context_deactivate(struct context *context);
void context_wait(const struct context *context);

/* primary_context.c */
CUresult primary_retain(struct device *device);
CUresult primary_release(struct device *device);

/* slot.c: this process's place in the node's shared state. A null device means host memory, which is free. */
extern unsigned own_slot;
bool claim_slot(void);
void reap_dead_processes(void);
CUresult device_charge(const struct device *device, size_t bytes);
void device_refund(const struct device *device, size_t bytes);
CUresult device_resize(const struct device *device, size_t before, size_t after);
size_t device_capacity(const struct device *device);
size_t device_used(const struct device *device);

static inline size_t round_up(size_t value, size_t unit) {
    return value > SIZE_MAX - unit ? SIZE_MAX / unit * unit : (value + unit - 1) / unit * unit;
}
