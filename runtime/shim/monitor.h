// The shim's one thread. It follows the agent's feedback and, under a cap, samples whether the cards are busy.
#pragma once

#include "cards.h"

// A bit for each card that is capped, and one for each that is paused. Zero lets every launch straight through.
extern _Atomic uint32_t monitor_orders;
extern atomic_bool monitor_saw_launch;

bool monitor_start(void);
void monitor_wake(void);
void monitor_after_fork(void);

static inline bool monitor_caps(const struct card *card) {
    return RELAXED_LOAD(monitor_orders) >> card->device & 1;
}

static inline bool monitor_pauses(const struct card *card) {
    return RELAXED_LOAD(monitor_orders) >> (MAX_CARDS + card->device) & 1;
}

static inline void monitor_note_launch(void) {
    if (!RELAXED_LOAD(monitor_saw_launch))
        monitor_wake();
}
