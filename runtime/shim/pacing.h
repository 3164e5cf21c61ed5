// Keeps a capped stream's queue short, since work that is queued can no longer be held back.
#pragma once

#include "lanes.h"

// Waits until there is room for one more launch.
struct lane *pacing_admit(const struct card *card, CUcontext context, CUstream stream);
// The same without a lock or a wait, if the last launch went to this stream too and its batch has room. Else NULL.
struct lane *pacing_admit_as_before(CUstream stream, const struct card **card);
