/* A simulated machine: its cards, and the state that all of its processes share. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "timeline.h"

#define MAX_CARDS 16
#define MAX_INSTANCES 56
#define NO_INSTANCE (~0U)
#define NO_PEER (-1)
#define SWITCH_PEER (-2)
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
    struct card_state cards[MAX_CARDS + MAX_INSTANCES];
};

/* A whole card, or a MIG instance of one. */
struct card {
    char uuid[41];
    char name[64];
    unsigned minor;
    const struct card *parent; /* null for a whole card */
    unsigned instance_id, slices, instance_count;
    size_t memory, reserved, context_memory;
    int unified_memory;
    unsigned context_ms;
    int multiprocessors, threads_per_multiprocessor, capability_major, capability_minor;
    unsigned numa_node, nvlinks;
    int nvlink_peer; /* a card's minor, NO_PEER or SWITCH_PEER */
    struct card_state *state;
};

/* An entry of the log that host/faults.py appends to. */
struct xid_record {
    uint32_t minor, instance_id, code;
};

struct node {
    char driver_version[16];
    int state_file, xid_log;
    struct node_state *state;
    const _Atomic uint8_t *losses; /* by minor; odd while that card is lost */
    unsigned states_used, card_count, instance_count;
    struct card cards[MAX_CARDS], instances[MAX_INSTANCES]; /* only those that this process may open */
};

extern struct node node;

enum node_status { NODE_READY, NODE_DRIVER_NOT_LOADED, NODE_DENIED };

enum node_status node_open(bool writable);

/* Negative when the slot's owner is dead, 0 when it lives outside the caller's PID namespace. */
pid_t slot_owner(unsigned slot);

/* The nth of a card's MIG instances that this process may open, or null. */
const struct card *card_instance(const struct card *card, unsigned position);

static inline unsigned pci_bus_of(unsigned minor) { return 0x10 + minor; }
static inline uint8_t card_losses(const struct card *card) { return node.losses[card->minor]; }
static inline bool card_is_lost(const struct card *card) { return card_losses(card) % 2; }
