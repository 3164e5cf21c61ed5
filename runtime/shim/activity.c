#include "activity.h"

#include "balance.h"
#include "capture.h"
#include "driver.h"
#include "log.h"
#include "monitor.h"

static bool is_queryable(const struct lane *lane) {
    return lane->stream && lane->stream != CU_STREAM_PER_THREAD;
}

static void follow_tail(struct lane *lane) {
    CUstreamCaptureMode mode = capture_relax();
    lane_record(lane, &lane->tail);
    capture_restore(mode);
    lane->follows_tail = true;
}

__attribute__((noinline)) static void update_tail(struct lane *lane, CUstream stream) {
    struct lanes *lanes = lanes_lock(lane->card);
    lane->follows_tail = false;
    if (lane->stream == stream && (stream == CU_STREAM_PER_THREAD || captures_in_progress))
        follow_tail(lane);
    pthread_mutex_unlock(&lanes->lock);
}

void activity_note_launch(struct lane *lane, CUstream stream) {
    if (stream == CU_STREAM_PER_THREAD || captures_in_progress || lane->follows_tail)
        update_tail(lane, stream);
    atomic_store_explicit(&lane->launched, true, memory_order_release);
}

static bool is_busy(const struct lane *lane) {
    if (!(lane->follows_tail || (is_queryable(lane) && !captures_in_progress)) || !context_enter(lane->context))
        return false;
    bool busy =
        lane->follows_tail ? event_is_pending(lane->tail) : CUDA(cuStreamQuery, lane->stream) == CUDA_ERROR_NOT_READY;
    context_leave();
    return busy;
}

bool activity_sample(const struct card *card, int64_t now, int64_t elapsed) {
    bool any_busy = false;
    struct lanes *lanes = lanes_lock(card);
    FOR_EACH_LANE (lane, lanes) {
        if (atomic_exchange(&lane->launched, false) || lane->busy)
            lane->busy = monitor_caps(card) && is_busy(lane);
        any_busy |= lane->busy;
        lane->busy_time += lane->busy ? elapsed : 0;
        if (!lane->busy) {
            lane_note_progress(lane);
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
            lane_close(lane);
    }
    pthread_mutex_unlock(&lanes->lock);
    return any_busy;
}

static void stop_querying(struct lane *lane) {
    if (lane_has_work(lane) && !lane->follows_tail && is_queryable(lane) && !stream_is_captured(lane->stream))
        follow_tail(lane);
}

void activity_leave_all_streams(void) {
    FOR_EACH_CARD (card) {
        struct lanes *lanes = lanes_lock(card);
        FOR_EACH_LANE (lane, lanes)
            stop_querying(lane);
        pthread_mutex_unlock(&lanes->lock);
    }
}

CUresult activity_leave_stream(CUstream stream) {
    FOR_EACH_CARD (card) {
        struct lanes *lanes = lanes_lock(card);
        FOR_EACH_LANE (lane, lanes)
            if (lane->stream == stream) {
                stop_querying(lane);
                lane->stream = NULL;
            }
        pthread_mutex_unlock(&lanes->lock);
    }
    return CUDA_SUCCESS;
}
