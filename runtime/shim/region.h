// The file that a container's processes share. Every change to it is one atomic write, so a kill strands nothing.
#pragma once

#include "settings.h"

struct time_balance {
    _Atomic int64_t paid_until;    // When the time used so far will have been earned.
    _Atomic int64_t opens_at;      // Zero while launches may go on.
    _Atomic int64_t charged_until; // Keeps processes from paying twice for the same moment.
    _Atomic int64_t outstanding;   // All the time during which work was queued.
    _Atomic int64_t stuck_until;   // Some process has work that does not end.
    // What the agent's last measurement has taught.
    _Atomic int64_t learned_at, last_outstanding, last_measured, recent_outstanding, recent_measured;
};

struct account {
    _Atomic uint64_t key; // From the card's UUID; zero while the account is free.
    struct time_balance time;
    _Alignas(64) _Atomic int64_t held[MAX_PROCESSES];
    // Each process's limit, or zeros. Without a limits file, newcomers take theirs from here.
    _Atomic uint64_t memory_limits[MAX_PROCESSES];
    _Atomic uint8_t core_limits[MAX_PROCESSES];
};

struct region {
    _Atomic uint64_t signature;
    _Atomic int64_t slots_touched;
    _Atomic int32_t pids[MAX_PROCESSES];
    struct account accounts[MAX_CARDS];
};

extern struct region *region;
extern int region_slot; // This process's, or -1. It never moves.

// These three log one line when they fail.
bool region_open(void);
bool region_take_slot(void);
struct account *region_account(const char *uuid);

// Frees the slots of processes that have ended.
void region_reap(void);
void region_after_fork(void);

static inline int region_slot_count(void) {
    int64_t touched = region->slots_touched;
    return (int)MIN(touched, MAX_PROCESSES);
}
