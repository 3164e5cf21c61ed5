// What the container is allowed: the limits file, lowered by the environment, or else the environment alone.
#pragma once

#include "base.h"

#include <limits.h>

#define UUID_TEXT 41
#define ALL_CORES 100

// In order of strictness.
enum policy { POLICY_DISABLE, POLICY_DEFAULT, POLICY_FORCE };

struct limit {
    uint64_t memory; // MAX_BYTES when there is none.
    unsigned cores;  // Percent of the card's time.
};

#define NO_LIMIT ((struct limit){MAX_BYTES, ALL_CORES})

struct settings {
    bool from_file;
    enum policy policy;
    int card_count;
    char uuids[MAX_CARDS][UUID_TEXT];
    struct limit limits[MAX_CARDS]; // In the file's order, or else in NVML's.
    char region_path[PATH_MAX];
    char feedback_path[PATH_MAX];
};

extern struct settings settings;

// Logs one line and returns false when anything is malformed.
bool settings_load(void);

static inline struct limit stricter(struct limit a, struct limit b) {
    return (struct limit){MIN(a.memory, b.memory), MIN(a.cores, b.cores)};
}

static inline bool is_limited(struct limit limit) {
    return limit.memory < MAX_BYTES || limit.cores < ALL_CORES;
}

static inline struct limit settings_strictest(void) {
    struct limit limit = NO_LIMIT;
    for (int index = 0; index < MAX_CARDS; index++)
        limit = stricter(limit, settings.limits[index]);
    return limit;
}
