#include "lanes.h"

#include "balance.h"
#include "capture.h"
#include "driver.h"
#include "log.h"
#include "monitor.h"

#include <string.h>

#define MAX_LANES 64
// Launches are counted off in batches of about this much work, and at most two batches are queued.
#define BATCH_TIME (8 * MILLISECOND)
#define MAX_BATCH 64
// After a batch this long, the next one waits for it instead of queueing behind it.
#define LONG_BATCH (50 * MILLISECOND)
// Work that shows no progress for this long is taken to be waiting for the host.
#define PATIENCE (5 * SECOND)
#define MAX_DOUBLINGS 7

struct lane {
    const struct card *_Atomic card;
    _Atomic CUcontext context; // NULL while the lane is free.
    _Atomic CUstream stream;   // NULL once the stream is destroyed; its work may go on.
    atomic_uint room; // Launches left in the batch. Racing threads may miscount, which only lengthens it a little.
    pthread_t thread; // Whose per-thread stream it is.
    CUevent markers[2], tail;
    unsigned batches, batch_size;
    unsigned waits_given_up; // Since the lane was last idle.
    unsigned next_burst;     // Launches to let in when a wait is given up. Grows while nothing at all ends.
    int64_t busy_time;       // Since the last marker.
    int64_t progress_at;     // When a batch last ended or work began; zero until the next sample.
    bool busy, stuck;
    atomic_bool follows_tail; // The stream itself cannot be queried, so an event follows its last launch.
    atomic_bool launched;
};

static struct lanes {
    pthread_mutex_t lock;
    int count;
    unsigned evictions;
    struct lane all[MAX_LANES];
} lanes_by_card[MAX_CARDS];

// Lanes are reused but never freed, so a launch may look at this one without a lock.
static struct lane *_Atomic latest;

#define FOR_EACH_LANE(lane, lanes)                                                                                     \
    for (struct lane *lane = (lanes)->all; lane < (lanes)->all + (lanes)->count; lane++)                               \
        if (lane->context)

static struct lanes *lock_lanes(const struct card *card) {
    pthread_mutex_lock(&lanes_by_card[card->device].lock);
    return &lanes_by_card[card->device];
}

// The legacy stream and new events belong to whichever context is current.
static bool enter(CUcontext context) {
    return CUDA(cuCtxPushCurrent_v2, context) == CUDA_SUCCESS;
}

static void leave(void) {
    CUcontext context;
    CUDA(cuCtxPopCurrent_v2, &context);
}

static void record(const struct lane *lane, CUevent *event) {
    if (!enter(lane->context))
        return;
    if (*event || CUDA(cuEventCreate, event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS)
        CUDA(cuEventRecord, *event, lane->stream);
    leave();
}

static bool is_pending(CUevent event) {
    return event && CUDA(cuEventQuery, event) == CUDA_ERROR_NOT_READY;
}

static void close_lane(struct lane *lane) {
    CUevent events[] = {lane->markers[0], lane->markers[1], lane->tail};
    CUstreamCaptureMode mode = capture_relax();
    for (int index = 0; index < 3; index++)
        if (events[index])
            CUDA(cuEventDestroy_v2, events[index]);
    capture_restore(mode);
    lane->context = NULL;
    lane->stream = NULL;
    lane->markers[0] = lane->markers[1] = lane->tail = NULL;
}

static bool has_work(const struct lane *lane) {
    return lane->busy || lane->launched;
}

static bool serves(const struct lane *lane, CUcontext context, CUstream stream) {
    return lane->context == context && lane->stream == stream &&
           (stream != CU_STREAM_PER_THREAD || pthread_equal(lane->thread, pthread_self()));
}

static void nap(struct lanes *lanes, int64_t duration) {
    pthread_mutex_unlock(&lanes->lock);
    sleep_for(duration);
    pthread_mutex_lock(&lanes->lock);
}

// With every lane busy, one more stream waits. If the card is stuck, losing sight of a lane changes nothing.
static struct lane *vacate(const struct card *card, struct lanes *lanes) {
    for (;; nap(lanes, MILLISECOND)) {
        for (struct lane *lane = lanes->all; lane < lanes->all + lanes->count; lane++)
            if (!lane->context)
                return lane;
        if (lanes->count < MAX_LANES)
            return &lanes->all[lanes->count++];
        for (int tries = 0; tries < MAX_LANES; tries++) {
            struct lane *lane = &lanes->all[lanes->evictions++ % MAX_LANES];
            if (!has_work(lane) || balance_is_stuck(card, clock_now())) {
                close_lane(lane);
                return lane;
            }
        }
    }
}

static struct lane *find_or_open(const struct card *card, struct lanes *lanes, CUcontext context, CUstream stream) {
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

static void note_progress(struct lane *lane) {
    if (lane->stuck)
        balance_clear_stuck(lane->card);
    lane->stuck = false;
    lane->next_burst = 1;
    lane->progress_at = 0;
}

// False if the wait was given up. Patience doubles each time, so that even very long kernels drain in the end.
static bool wait_for(struct lanes *lanes, struct lane *lane, int marker) {
    CUevent event = lane->markers[marker];
    int64_t pause = 20 * MICROSECOND, deadline = 0;
    // The lane may be closed, and its events destroyed, while the lock is released.
    while (lane->markers[marker] == event && is_pending(event) && monitor_caps(lane->card)) {
        if (!deadline)
            deadline = clock_now() + (PATIENCE << lane->waits_given_up);
        else if (clock_now() > deadline)
            return false;
        nap(lanes, pause);
        pause = MIN(pause + pause / 4, MILLISECOND);
    }
    note_progress(lane);
    return true;
}

static void end_batch(struct lanes *lanes, struct lane *lane) {
    int newer = lane->batches++ % 2;
    CUstreamCaptureMode mode = capture_relax();
    record(lane, &lane->markers[newer]);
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

struct lane *lane_admit_as_before(CUstream stream, const struct card **card) {
    struct lane *lane = atomic_load_explicit(&latest, memory_order_acquire);
    CUcontext current = NULL;
    if (!lane || RELAXED_LOAD(lane->stream) != stream || stream == CU_STREAM_PER_THREAD)
        return NULL;
    if (stream == CU_STREAM_LEGACY && (CUDA(cuCtxGetCurrent, &current) || current != RELAXED_LOAD(lane->context)))
        return NULL;
    *card = RELAXED_LOAD(lane->card);
    return take_room(lane) ? lane : NULL;
}

struct lane *lane_admit(const struct card *card, CUcontext context, CUstream stream) {
    struct lanes *lanes = lock_lanes(card);
    struct lane *lane = find_or_open(card, lanes, context, stream);
    if (!take_room(lane)) {
        end_batch(lanes, lane);
        take_room(lane);
    }
    atomic_store_explicit(&latest, lane, memory_order_release);
    pthread_mutex_unlock(&lanes->lock);
    return lane;
}

struct lane *lane_find(const struct card *card, CUcontext context, CUstream stream) {
    struct lanes *lanes = lock_lanes(card);
    struct lane *lane = find_or_open(card, lanes, context, stream);
    pthread_mutex_unlock(&lanes->lock);
    return lane;
}

static void follow_tail(struct lane *lane) {
    CUstreamCaptureMode mode = capture_relax();
    record(lane, &lane->tail);
    capture_restore(mode);
    lane->follows_tail = true;
}

__attribute__((noinline)) static void update_tail(struct lane *lane, CUstream stream) {
    struct lanes *lanes = lock_lanes(lane->card);
    lane->follows_tail = false;
    if (lane->stream == stream && (stream == CU_STREAM_PER_THREAD || captures_in_progress))
        follow_tail(lane);
    pthread_mutex_unlock(&lanes->lock);
}

void lane_launched(struct lane *lane, CUstream stream) {
    if (stream == CU_STREAM_PER_THREAD || captures_in_progress || lane->follows_tail)
        update_tail(lane, stream);
    atomic_store_explicit(&lane->launched, true, memory_order_release);
}

static bool is_busy(const struct lane *lane) {
    if (lane->follows_tail)
        return is_pending(lane->tail);
    if (captures_in_progress || !lane->stream || lane->stream == CU_STREAM_PER_THREAD || !enter(lane->context))
        return false;
    bool busy = CUDA(cuStreamQuery, lane->stream) == CUDA_ERROR_NOT_READY;
    leave();
    return busy;
}

bool lanes_sample(const struct card *card, int64_t now, int64_t elapsed) {
    bool any_busy = false;
    struct lanes *lanes = lock_lanes(card);
    FOR_EACH_LANE (lane, lanes) {
        if (atomic_exchange(&lane->launched, false) || lane->busy)
            lane->busy = monitor_caps(card) && is_busy(lane);
        any_busy |= lane->busy;
        lane->busy_time += lane->busy ? elapsed : 0;
        if (!lane->busy) {
            note_progress(lane);
            lane->waits_given_up = 0;
        } else if (!lane->progress_at) {
            lane->progress_at = now;
        } else if (now - lane->progress_at > PATIENCE) {
            lane->stuck = true;
            balance_note_stuck(card, now);
            WARN_ONCE("work on %s has run for over %d s; the core limit waits until it ends, and is then made up for",
                      card->uuid, (int)(PATIENCE / SECOND));
        }
        if (!lane->stream && !lane->busy)
            close_lane(lane);
    }
    pthread_mutex_unlock(&lanes->lock);
    return any_busy;
}

static void stop_querying(struct lane *lane) {
    if (has_work(lane) && !lane->follows_tail && lane->stream && lane->stream != CU_STREAM_PER_THREAD &&
        !stream_is_captured(lane->stream))
        follow_tail(lane);
}

void lanes_leave_streams_alone(void) {
    FOR_EACH_CARD (card) {
        struct lanes *lanes = lock_lanes(card);
        FOR_EACH_LANE (lane, lanes)
            stop_querying(lane);
        pthread_mutex_unlock(&lanes->lock);
    }
}

CUresult lanes_leave_stream(CUstream stream) {
    FOR_EACH_CARD (card) {
        struct lanes *lanes = lock_lanes(card);
        FOR_EACH_LANE (lane, lanes)
            if (lane->stream == stream) {
                stop_querying(lane);
                lane->stream = NULL;
            }
        pthread_mutex_unlock(&lanes->lock);
    }
    return CUDA_SUCCESS;
}

void lanes_drop(const struct card *card) {
    struct lanes *lanes = lock_lanes(card);
    FOR_EACH_LANE (lane, lanes)
        close_lane(lane);
    pthread_mutex_unlock(&lanes->lock);
}

void lanes_after_fork(void) {
    latest = NULL;
    FOR_EACH_CARD (card)
        memset(&lanes_by_card[card->device], 0, sizeof *lanes_by_card);
}
