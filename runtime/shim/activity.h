// Whether the process has work on a card.
#pragma once

#include "lanes.h"

void activity_note_launch(struct lane *lane, CUstream stream);
// `elapsed` is the time since the last sample.
bool activity_sample(const struct card *card, int64_t now, int64_t elapsed);

// Each must come before the driver's call: a sample would otherwise touch what that call captures or destroys.
void activity_leave_all_streams(void);
CUresult activity_leave_stream(CUstream stream);
