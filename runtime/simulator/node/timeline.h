/* A card's time, shared round-robin among processes. Nothing runs it: whoever looks brings it up to date. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define MAX_SLOTS 512
#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define TIME_SLICE (2 * MILLISECOND)
#define SAMPLE_PERIOD (100 * MILLISECOND)
#define SAMPLES_KEPT 64
#define RUNS_KEPT 512

/* A position is a count of nanoseconds of one process's work on one card. */
struct work {
    _Atomic uint64_t submitted, executed;
    struct sample {
        uint64_t period, busy;
    } samples[SAMPLES_KEPT];
};

struct timeline {
    uint64_t clock, slice_left;
    unsigned running;
    struct work work[MAX_SLOTS];
};

/* When a process's latest uninterrupted runs began, which gives events their exact times. */
struct run_history {
    uint64_t count;
    struct run {
        uint64_t time, position;
    } runs[RUNS_KEPT];
};

uint64_t monotonic_now(void);

/* `histories` is null for a reader that advances a copy. */
void timeline_advance(struct timeline *timeline, struct run_history *histories, unsigned slots, uint64_t now);

uint64_t time_of_position(const struct run_history *history, uint64_t position);

/* Busy nanoseconds in the sample periods from `first` up to, but not including, `end`. */
uint64_t busy_during(const struct work *work, uint64_t first, uint64_t end);
