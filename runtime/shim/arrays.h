// The size of a CUDA array, which the driver does not report, estimated from its descriptor.
#pragma once

#include "call.h"

CUresult array_claim_2d(struct call *call, const CUDA_ARRAY_DESCRIPTOR *shape);
CUresult array_claim(struct call *call, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels);
