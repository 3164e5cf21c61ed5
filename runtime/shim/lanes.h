// The streams that a capped process launches into: whether each has work queued, and how much more it may queue.
#pragma once

#include "cards.h"

struct lane;

// Waits until the stream's queue is short enough for one more launch.
struct lane *lane_admit(const struct card *card, CUcontext context, CUstream stream);
// The same without a lock or a wait, if the last launch went to this stream too and its batch has room. Else NULL.
struct lane *lane_admit_as_before(CUstream stream, const struct card **card);
struct lane *lane_find(const struct card *card, CUcontext context, CUstream stream);
void lane_launched(struct lane *lane, CUstream stream);

// Whether any of the card's lanes has work. `elapsed` is the time since the last sample.
bool lanes_sample(const struct card *card, int64_t now, int64_t elapsed);

// Each must come before the driver's call: the sampler would otherwise touch what that call ends or captures.
void lanes_leave_streams_alone(void);
CUresult lanes_leave_stream(CUstream stream);
void lanes_drop(const struct card *card);
void lanes_after_fork(void);
