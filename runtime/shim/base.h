// Units, bounds and small helpers that every file uses.
#pragma once

// NVIDIA's headers then declare every version of a function under its own name, so each hook is checked against them.
#define __CUDA_API_VERSION_INTERNAL
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <nvml.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

// Newer than these headers. A capture that began unseen would be ruined by the shim's queries.
CUresult cuStreamBeginRecaptureToGraph(CUstream, CUstreamCaptureMode, CUgraph, void *callback, void *data);
CUresult cuStreamBeginRecaptureToGraph_ptsz(CUstream, CUstreamCaptureMode, CUgraph, void *callback, void *data);

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define DEVICE_PAGE (2 * MIB)
#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

#define MAX_CARDS 16
#define MAX_PROCESSES 1024
// Beyond any card, yet small enough that sums of sizes cannot wrap.
#define MAX_BYTES (UINT64_C(1) << 52)

#define EXPORT __attribute__((visibility("default")))
#define RELAXED_LOAD(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define RELAXED_STORE(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static inline uint64_t round_up(uint64_t bytes, uint64_t unit) {
    return (MIN(bytes, MAX_BYTES) + unit - 1) / unit * unit;
}

static inline uint64_t bounded_product(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? MAX_BYTES : MIN(product, MAX_BYTES);
}

static inline uint64_t excess(uint64_t amount, uint64_t allowance) {
    return amount > allowance ? amount - allowance : 0;
}

static inline void raise_to(_Atomic int64_t *word, int64_t value) {
    int64_t seen = RELAXED_LOAD(*word);
    while (seen < value && !atomic_compare_exchange_weak(word, &seen, value)) {
    }
}

static inline void lower_to(_Atomic int64_t *word, int64_t value) {
    int64_t seen = RELAXED_LOAD(*word);
    while (seen > value && !atomic_compare_exchange_weak(word, &seen, value)) {
    }
}

static inline int64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline struct timespec as_timespec(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

static inline void sleep_for(int64_t nanoseconds) {
    struct timespec duration = as_timespec(nanoseconds);
    nanosleep(&duration, NULL);
}
