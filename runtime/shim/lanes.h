// The streams that a capped process launches into. `pacing` bounds their queues, and `activity` watches them.
#pragma once

#include "cards.h"

#define MAX_LANES 64
// Work that shows no progress for this long is taken to be waiting for the host.
#define PATIENCE (5 * SECOND)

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

struct lanes {
    pthread_mutex_t lock;
    int count;
    unsigned evictions;
    struct lane all[MAX_LANES];
};

#define FOR_EACH_LANE(lane, lanes)                                                                                     \
    for (struct lane *lane = (lanes)->all; lane < (lanes)->all + (lanes)->count; lane++)                               \
        if (lane->context)

struct lane *lane_find(const struct card *card, CUcontext context, CUstream stream);
// Must come before the driver ends a context on the card.
void lanes_drop(const struct card *card);
void lanes_after_fork(void);

struct lanes *lanes_lock(const struct card *card);

// The rest need the lock. A nap releases it for a while.
void lanes_nap(struct lanes *lanes, int64_t duration);
struct lane *lanes_find_or_open(const struct card *card, struct lanes *lanes, CUcontext context, CUstream stream);
void lane_close(struct lane *lane);
bool lane_has_work(const struct lane *lane);
void lane_record(const struct lane *lane, CUevent *event);
void lane_note_progress(struct lane *lane);

bool context_enter(CUcontext context);
void context_leave(void);
bool event_is_pending(CUevent event);
