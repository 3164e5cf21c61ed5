// Holds a launch back while the container is paused or has used up its share of GPU time.
#pragma once

#include "call.h"
#include "monitor.h"

// Returns the stream's lane while a cap applies.
struct lane *gate_wait(CUstream stream);
void gate_passed(struct lane *lane, CUstream stream);

CUresult gate_enter_several(struct call *call, const CUDA_LAUNCH_PARAMS *launches, unsigned count);
CUresult gate_leave_several(CUresult result, const CUDA_LAUNCH_PARAMS *launches, unsigned count);

static inline CUresult gate_enter(struct call *call, CUstream stream) {
    if (RELAXED_LOAD(monitor_orders))
        call->subject = gate_wait(call_stream(call, stream));
    return CUDA_SUCCESS;
}

static inline CUresult gate_leave(const struct call *call, CUresult result, CUstream stream) {
    if (call->subject && result == CUDA_SUCCESS)
        gate_passed(call->subject, call_stream(call, stream));
    return result;
}
