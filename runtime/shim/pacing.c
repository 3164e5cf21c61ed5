#include "pacing.h"

#include "capture.h"
#include "driver.h"
#include "monitor.h"

// Launches are counted off in batches of about this much work, and at most two batches are queued.
#define BATCH_TIME (8 * MILLISECOND)
#define MAX_BATCH 64
// After a batch this long, the next one waits for it instead of queueing behind it.
#define LONG_BATCH (50 * MILLISECOND)
#define MAX_DOUBLINGS 7

// Lanes are reused but never freed, so a launch may look at this one without a lock.
static struct lane *_Atomic latest;

// False if the wait was given up. Patience doubles each time, so that even very long kernels drain in the end.
static bool wait_for(struct lanes *lanes, struct lane *lane, int marker) {
    CUevent event = lane->markers[marker];
    int64_t pause = 20 * MICROSECOND, deadline = 0;
    // The lane may be closed, and its events destroyed, while the lock is released.
    while (lane->markers[marker] == event && event_is_pending(event) && monitor_caps(lane->card)) {
        if (!deadline)
            deadline = clock_now() + (PATIENCE << lane->waits_given_up);
        else if (clock_now() > deadline)
            return false;
        lanes_nap(lanes, pause);
        pause = MIN(pause + pause / 4, MILLISECOND);
    }
    lane_note_progress(lane);
    return true;
}

static void end_batch(struct lanes *lanes, struct lane *lane) {
    int newer = lane->batches++ % 2;
    CUstreamCaptureMode mode = capture_relax();
    lane_record(lane, &lane->markers[newer]);
    bool drained = wait_for(lanes, lane, !newer) && (lane->busy_time < LONG_BATCH || wait_for(lanes, lane, newer));
    capture_restore(mode);
    if (drained) {
        uint64_t fitting = lane->batch_size * BATCH_TIME / MAX(lane->busy_time, 1);
        // Nothing has been waited for at the first marker, so its batch says nothing yet.
        lane->batch_size = MAX(1, MIN(fitting, lane->batches == 1 ? 1 : MIN(2 * lane->batch_size, MAX_BATCH)));
    } else { // The stream may be waiting for something that the host does only after some more launches.
        lane->batch_size = lane->next_burst;
        lane->next_burst = MIN(8 * lane->next_burst, MAX_BATCH);
        lane->waits_given_up = MIN(lane->waits_given_up + 1, MAX_DOUBLINGS);
    }
    lane->busy_time = 0;
    RELAXED_STORE(lane->room, lane->batch_size);
}

static bool take_room(struct lane *lane) {
    unsigned room = RELAXED_LOAD(lane->room);
    if (room)
        RELAXED_STORE(lane->room, room - 1);
    return room;
}

struct lane *pacing_admit_as_before(CUstream stream, const struct card **card) {
    struct lane *lane = atomic_load_explicit(&latest, memory_order_acquire);
    CUcontext current = NULL;
    if (!lane || RELAXED_LOAD(lane->stream) != stream || stream == CU_STREAM_PER_THREAD)
        return NULL;
    if (stream == CU_STREAM_LEGACY && (CUDA(cuCtxGetCurrent, &current) || current != RELAXED_LOAD(lane->context)))
        return NULL;
    *card = RELAXED_LOAD(lane->card);
    return take_room(lane) ? lane : NULL;
}

struct lane *pacing_admit(const struct card *card, CUcontext context, CUstream stream) {
    struct lanes *lanes = lanes_lock(card);
    struct lane *lane = lanes_find_or_open(card, lanes, context, stream);
    if (!take_room(lane)) {
        end_batch(lanes, lane);
        take_room(lane);
    }
    atomic_store_explicit(&latest, lane, memory_order_release);
    pthread_mutex_unlock(&lanes->lock);
    return lane;
}
