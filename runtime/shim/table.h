// A hash table of what the driver has handed out, by address or handle. Its users lock it.
#pragma once

#include "cards.h"

struct entry {
    uint64_t key; // Never zero.
    uint64_t bytes;
    void *owner;
    int16_t device;
    int16_t kind;
};

struct table {
    struct entry *entries;
    size_t capacity, count;
};

struct entry *table_find(const struct table *table, uint64_t key);
// The key must be new. False when the host is out of memory.
bool table_add(struct table *table, struct entry entry);
// Later entries may move into its place.
void table_remove(struct table *table, const struct entry *entry);

#define FOR_EACH_ENTRY(each, table)                                                                                    \
    for (struct entry *each = (table)->entries; each && each < (table)->entries + (table)->capacity; each++)           \
        if (each->key)
