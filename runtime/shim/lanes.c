#include "lanes.h"

#include "balance.h"
#include "capture.h"
#include "driver.h"

#include <string.h>

static struct lanes lanes_by_card[MAX_CARDS];

struct lanes *lanes_lock(const struct card *card) {
    pthread_mutex_lock(&lanes_by_card[card->device].lock);
    return &lanes_by_card[card->device];
}

// The legacy stream and new events belong to whichever context is current.
bool context_enter(CUcontext context) {
    return CUDA(cuCtxPushCurrent_v2, context) == CUDA_SUCCESS;
}

void context_leave(void) {
    CUcontext context;
    CUDA(cuCtxPopCurrent_v2, &context);
}

void lane_record(const struct lane *lane, CUevent *event) {
    if (!context_enter(lane->context))
        return;
    if (*event || CUDA(cuEventCreate, event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS)
        CUDA(cuEventRecord, *event, lane->stream);
    context_leave();
}

bool event_is_pending(CUevent event) {
    return event && CUDA(cuEventQuery, event) == CUDA_ERROR_NOT_READY;
}

void lane_close(struct lane *lane) {
    CUevent events[] = {lane->markers[0], lane->markers[1], lane->tail};
    CUstreamCaptureMode mode = capture_relax();
    if (context_enter(lane->context)) {
        for (int index = 0; index < 3; index++)
            if (events[index])
                CUDA(cuEventDestroy_v2, events[index]);
        context_leave();
    }
    capture_restore(mode);
    lane->context = NULL;
    lane->stream = NULL;
    lane->markers[0] = lane->markers[1] = lane->tail = NULL;
}

bool lane_has_work(const struct lane *lane) {
    return lane->busy || lane->launched;
}

static bool serves(const struct lane *lane, CUcontext context, CUstream stream) {
    return lane->context == context && lane->stream == stream &&
           (stream != CU_STREAM_PER_THREAD || pthread_equal(lane->thread, pthread_self()));
}

void lanes_nap(struct lanes *lanes, int64_t duration) {
    pthread_mutex_unlock(&lanes->lock);
    sleep_for(duration);
    pthread_mutex_lock(&lanes->lock);
}

// With every lane busy, one more stream waits. If the card is stuck, losing sight of a lane changes nothing.
static struct lane *vacate(const struct card *card, struct lanes *lanes) {
    for (;; lanes_nap(lanes, MILLISECOND)) {
        for (struct lane *lane = lanes->all; lane < lanes->all + lanes->count; lane++)
            if (!lane->context)
                return lane;
        if (lanes->count < MAX_LANES)
            return &lanes->all[lanes->count++];
        for (int tries = 0; tries < MAX_LANES; tries++) {
            struct lane *lane = &lanes->all[lanes->evictions++ % MAX_LANES];
            if (!lane_has_work(lane) || balance_is_stuck(card, clock_now())) {
                lane_close(lane);
                return lane;
            }
        }
    }
}

struct lane *lanes_find_or_open(const struct card *card, struct lanes *lanes, CUcontext context, CUstream stream) {
    FOR_EACH_LANE (lane, lanes)
        if (serves(lane, context, stream))
            return lane;
    struct lane *lane = vacate(card, lanes);
    lane->card = card;
    lane->context = context;
    lane->stream = stream;
    lane->thread = pthread_self();
    lane->room = lane->batch_size = lane->next_burst = 1;
    lane->waits_given_up = lane->batches = lane->busy_time = lane->progress_at = lane->busy = 0;
    return lane;
}

void lane_note_progress(struct lane *lane) {
    if (lane->stuck)
        balance_clear_stuck(lane->card);
    lane->stuck = false;
    lane->next_burst = 1;
    lane->progress_at = 0;
}

struct lane *lane_find(const struct card *card, CUcontext context, CUstream stream) {
    struct lanes *lanes = lanes_lock(card);
    struct lane *lane = lanes_find_or_open(card, lanes, context, stream);
    pthread_mutex_unlock(&lanes->lock);
    return lane;
}

void lanes_drop(const struct card *card) {
    struct lanes *lanes = lanes_lock(card);
    FOR_EACH_LANE (lane, lanes)
        lane_close(lane);
    pthread_mutex_unlock(&lanes->lock);
}

void lanes_after_fork(void) {
    FOR_EACH_CARD (card)
        memset(&lanes_by_card[card->device], 0, sizeof *lanes_by_card);
}
