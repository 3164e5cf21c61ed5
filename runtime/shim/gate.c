#include "gate.h"

#include "activity.h"
#include "balance.h"
#include "capture.h"
#include "driver.h"
#include "pacing.h"

// A waiting launch looks this often whether the agent's orders have changed.
#define LONGEST_NAP (20 * MILLISECOND)

// A container's cards stop together: one that ran ahead would spin in a collective, and pay for it, until the others
// came. For the same reason an idle card may feed a sibling that is still busy, since it may be waiting for that.
static int64_t time_to_wait(const struct card *card, int64_t now) {
    if (monitor_pauses(card))
        return LONGEST_NAP;
    int64_t wait = 0;
    FOR_EACH_CARD (other) {
        if (balance_is_stuck(other, now))
            return 0;
        int64_t opens_at = monitor_caps(other) ? balance_opens_at(other, now) : 0;
        if (opens_at && (other == card || !balance_is_busy(other, now) || balance_is_busy(card, now)))
            wait = MAX(wait, other == card ? opens_at - now : MILLISECOND);
    }
    return MIN(wait, LONGEST_NAP);
}

static bool may_be_closed(const struct card *card) {
    bool closed = monitor_pauses(card);
    FOR_EACH_CARD (other)
        closed |= monitor_caps(other) && balance_may_be_closed(other);
    return closed;
}

// Kept out of line, so that the usual launch stays short.
__attribute__((noinline)) static struct lane *wait_for_turn(CUstream stream) {
    CUcontext context;
    // A captured launch runs nothing; its graph waits when it is launched.
    const struct card *card = stream_is_captured(stream) ? NULL : card_of_stream(stream, &context);
    if (!card)
        return NULL;
    struct lane *lane = monitor_caps(card) ? pacing_admit(card, context, stream) : NULL;
    for (int64_t wait; may_be_closed(card) && (wait = time_to_wait(card, clock_now())) > 0;)
        sleep_for(wait);
    return lane;
}

struct lane *gate_wait(CUstream stream) {
    const struct card *card = NULL;
    struct lane *lane = captures_in_progress ? NULL : pacing_admit_as_before(stream, &card);
    return lane && !may_be_closed(card) ? lane : wait_for_turn(stream);
}

void gate_passed(struct lane *lane, CUstream stream) {
    activity_note_launch(lane, stream);
    monitor_note_launch();
}

CUresult gate_enter_several(struct call *call, const CUDA_LAUNCH_PARAMS *launches, unsigned count) {
    for (unsigned index = 0; launches && index < count; index++)
        gate_enter(call, launches[index].hStream);
    return CUDA_SUCCESS;
}

CUresult gate_leave_several(CUresult result, const CUDA_LAUNCH_PARAMS *launches, unsigned count) {
    for (unsigned index = 0; result == CUDA_SUCCESS && index < count; index++) {
        struct call call = {0};
        call.card = card_of_stream(launches[index].hStream, &call.context);
        if (call.card && monitor_caps(call.card))
            call.subject = lane_find(call.card, call.context, launches[index].hStream);
        gate_leave(&call, result, launches[index].hStream);
    }
    return result;
}
