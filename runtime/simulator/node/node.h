/* A simulated machine: its cards, and the state that all of its processes share. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "timeline.h"

#define MAX_CARDS 16
#define MIB ((size_t)1 << 20)

/* A process owns slot N while it holds a POSIX lock on byte N of the state file, so the kernel frees it at any death.
 */
struct card_state {
    _Atomic uint64_t memory[MAX_SLOTS];
    _Atomic uint32_t contexts[MAX_SLOTS];
    _Atomic uint32_t timeline_holder; /* slot + 1 */
    _Atomic uint32_t timeline_version; /* odd during a change */
    struct timeline timeline;
    struct run_history runs[MAX_SLOTS];
};

struct node_state {
    _Atomic uint32_t slots_ever_used;
    _Atomic bool taken[MAX_SLOTS];
    struct card_state cards[MAX_CARDS];
};

struct card {
    char uuid[41];
    char name[64];
    unsigned minor;
    size_t memory, reserved, context_memory;
    unsigned context_ms;
    int multiprocessors, threads_per_multiprocessor, capability_major, capability_minor;
    struct card_state *state;
};

struct node {
    int state_file;
    struct node_state *state;
    unsigned card_count;
    struct card cards[MAX_CARDS]; /* only those that this process may open */
};

extern struct node node;

enum node_status { NODE_READY, NODE_DRIVER_NOT_LOADED, NODE_DENIED };

enum node_status node_open(bool writable);

/* Negative when the slot's owner is dead, 0 when it lives outside the caller's PID namespace. */
pid_t slot_owner(unsigned slot);

unsigned card_pci_bus(const struct card *card);
