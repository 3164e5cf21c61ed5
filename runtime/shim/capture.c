#include "capture.h"

#include "activity.h"
#include "driver.h"

atomic_int captures_in_progress;

static CUstreamCaptureStatus status_of(CUstream stream, CUstreamCaptureStatus on_error) {
    CUstreamCaptureStatus status = on_error;
    return CUDA(cuStreamIsCapturing, stream, &status) == CUDA_SUCCESS ? status : on_error;
}

// The query fails for the legacy stream while a blocking stream is captured, and then it is as untouchable.
bool capture_includes(CUstream stream) {
    return status_of(stream, CU_STREAM_CAPTURE_STATUS_ACTIVE) != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUstreamCaptureMode capture_relax(void) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUDA(cuThreadExchangeStreamCaptureMode, &mode);
    return mode;
}

void capture_restore(CUstreamCaptureMode mode) {
    CUDA(cuThreadExchangeStreamCaptureMode, &mode);
}

CUresult capture_begin(void) {
    captures_in_progress++;
    activity_leave_all_streams();
    return CUDA_SUCCESS;
}

CUresult capture_begun(CUresult result) {
    if (result != CUDA_SUCCESS)
        captures_in_progress--;
    return result;
}

CUresult capture_end(struct call *call, CUstream stream) {
    call->reading = status_of(call_stream(call, stream), CU_STREAM_CAPTURE_STATUS_NONE);
    return CUDA_SUCCESS;
}

// Some errors end the capture and some do not, so the stream is asked.
CUresult capture_ended(const struct call *call, CUresult result, CUstream stream) {
    if (call->reading != CU_STREAM_CAPTURE_STATUS_NONE && !capture_includes(call_stream(call, stream)))
        captures_in_progress--;
    return result;
}

void capture_after_fork(void) {
    captures_in_progress = 0;
}
