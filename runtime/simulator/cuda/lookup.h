/* The tables that entry_points.py generates from NVIDIA's headers. Each ends with a zeroed row. */
#pragma once

#include "work.h"

#include <cudaTypedefs.h>

struct entry_point {
    const char *name;
    int since;
    bool per_thread;
    void *function;
};

struct error_text {
    CUresult error;
    const char *name, *description;
};

extern const struct entry_point entry_points[];
extern const struct error_text error_texts[];

/* A _ptsz or _ptds form is its plain form with another meaning for the null stream. */
#define PER_THREAD(call) \
    null_stream_is_per_thread = true; \
    CUresult result = call; \
    null_stream_is_per_thread = false; \
    return result
