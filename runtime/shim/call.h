// What a hook carries from before the driver's function to after it.
#pragma once

#include "cards.h"

struct call {
    struct card *card; // NULL when the call is not charged to any.
    CUcontext context;
    uint64_t bytes;  // Claimed from the card's budget, or about to go back to it.
    void *subject;   // The pool, lane or other record that the call concerns.
    bool per_thread; // Stream 0 means the thread's own stream.
    bool again;      // Set after the driver's function to have it called once more.
    int kind;
    uint64_t reading;
};

static inline CUstream call_stream(const struct call *call, CUstream stream) {
    return stream ? stream : call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}
