// Stream capture. While a graph is being captured, a query at the wrong place would ruin it.
#pragma once

#include "call.h"

extern atomic_int captures_in_progress;

bool capture_includes(CUstream stream);

static inline bool stream_is_captured(CUstream stream) {
    return captures_in_progress && capture_includes(stream);
}

// Lets this thread make calls that any thread's capture would otherwise forbid. Returns what to restore.
CUstreamCaptureMode capture_relax(void);
void capture_restore(CUstreamCaptureMode mode);

CUresult capture_begin(void);
CUresult capture_begun(CUresult result);
CUresult capture_end(struct call *call, CUstream stream);
CUresult capture_ended(const struct call *call, CUresult result, CUstream stream);
void capture_after_fork(void);
