#include "timeline.h"

#include <stdbool.h>
#include <sys/param.h>
#include <time.h>

uint64_t monotonic_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* A dead process's queue is dropped by zeroing `submitted`, which may happen at any moment. */
static uint64_t pending(const struct work *work) {
    uint64_t submitted = work->submitted, executed = work->executed;
    return submitted > executed ? submitted - executed : 0;
}

static bool start_next_slice(struct timeline *timeline, unsigned slots) {
    for (unsigned step = 1; step <= slots; step++) {
        unsigned slot = (timeline->running + step) % slots;
        if (pending(&timeline->work[slot])) {
            timeline->running = slot;
            timeline->slice_left = TIME_SLICE;
            return true;
        }
    }
    return false;
}

static void note_run(struct run_history *history, uint64_t time, uint64_t position) {
    const struct run *last = &history->runs[(history->count - 1) % RUNS_KEPT];
    if (history->count && last->time + (position - last->position) == time) return;
    history->runs[history->count++ % RUNS_KEPT] = (struct run){time, position};
}

static void note_busy(struct work *work, uint64_t period, uint64_t busy) {
    struct sample *sample = &work->samples[period % SAMPLES_KEPT];
    if (sample->period != period) *sample = (struct sample){.period = period};
    sample->busy += busy;
}

void timeline_advance(struct timeline *timeline, struct run_history *histories, unsigned slots, uint64_t now) {
    while (timeline->clock < now) {
        bool slice_goes_on = timeline->slice_left && pending(&timeline->work[timeline->running]);
        if (!slice_goes_on && !start_next_slice(timeline, slots)) {
            timeline->clock = now;
            return;
        }
        struct work *work = &timeline->work[timeline->running];
        uint64_t period = timeline->clock / SAMPLE_PERIOD, queued = pending(work);
        uint64_t until = MIN(now, (period + 1) * SAMPLE_PERIOD);
        uint64_t step = MIN(until - timeline->clock, MIN(timeline->slice_left, queued));
        if (histories) note_run(&histories[timeline->running], timeline->clock, work->executed);
        note_busy(work, period, step);
        work->executed += step;
        timeline->slice_left -= step;
        timeline->clock += step;
    }
}

uint64_t time_of_position(const struct run_history *history, uint64_t position) {
    uint64_t index = history->count - 1, oldest = history->count - MIN(history->count, RUNS_KEPT);
    while (index > oldest && history->runs[index % RUNS_KEPT].position >= position) index--;
    const struct run *run = &history->runs[index % RUNS_KEPT];
    return run->time + position - run->position;
}

uint64_t busy_during(const struct work *work, uint64_t first, uint64_t end) {
    uint64_t busy = 0;
    for (unsigned index = 0; index < SAMPLES_KEPT; index++)
        if (work->samples[index].period >= first && work->samples[index].period < end)
            busy += work->samples[index].busy;
    return busy;
}
