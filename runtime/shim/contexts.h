// What a context itself costs, and the refund of all that it owned when it ends.
#pragma once

#include "call.h"

CUresult context_claim(struct call *call, CUdevice device);
CUresult context_created(const struct call *call, CUresult result, const CUcontext *context);
CUresult context_destroy(struct call *call, CUcontext context);
CUresult context_destroyed(const struct call *call, CUresult result, CUcontext context);

CUresult primary_retain(struct call *call, CUdevice device);
CUresult primary_retained(const struct call *call, CUresult result);
CUresult primary_release(struct call *call, CUdevice device, bool resets);
CUresult primary_released(const struct call *call, CUresult result, bool resets);

// A green context holds a reference to its card's primary context.
CUresult green_created(const struct call *call, CUresult result, const CUgreenCtx *context);
CUresult green_destroy(struct call *call, CUgreenCtx context);
CUresult green_destroyed(const struct call *call, CUresult result, CUgreenCtx context);

CUresult context_limit_claim(struct call *call, CUlimit limit, size_t value);
CUresult context_limit_set(const struct call *call, CUresult result, CUlimit limit);
void contexts_after_fork(void);
