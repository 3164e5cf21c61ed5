#include "table.h"

#include <stdlib.h>

#define FIRST_CAPACITY 64

static size_t home_of(const struct table *table, uint64_t key) {
    // Device addresses come in strides of many sizes, and one multiplication leaves some of them in clusters.
    key *= UINT64_C(0x9e3779b97f4a7c15);
    key = (key ^ key >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return key >> 32 & (table->capacity - 1);
}

static struct entry *probe(const struct table *table, uint64_t key) {
    size_t index = home_of(table, key);
    while (table->entries[index].key && table->entries[index].key != key)
        index = (index + 1) & (table->capacity - 1);
    return &table->entries[index];
}

struct entry *table_find(const struct table *table, uint64_t key) {
    struct entry *entry = table->count ? probe(table, key) : NULL;
    return entry && entry->key ? entry : NULL;
}

static bool grow(struct table *table) {
    struct table grown = {.capacity = MAX(FIRST_CAPACITY, 2 * table->capacity), .count = table->count};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    FOR_EACH_ENTRY (entry, table)
        *probe(&grown, entry->key) = *entry;
    free(table->entries);
    *table = grown;
    return true;
}

bool table_add(struct table *table, struct entry entry) {
    if (2 * table->count >= table->capacity && !grow(table))
        return false;
    *probe(table, entry.key) = entry;
    table->count++;
    return true;
}

// Closes the gap instead of leaving a tombstone, so look-ups stay short however long the program runs.
void table_remove(struct table *table, const struct entry *entry) {
    size_t mask = table->capacity - 1, gap = entry - table->entries;
    for (size_t next = (gap + 1) & mask; table->entries[next].key; next = (next + 1) & mask)
        if (((next - home_of(table, table->entries[next].key)) & mask) >= ((next - gap) & mask)) {
            table->entries[gap] = table->entries[next];
            gap = next;
        }
    table->entries[gap].key = 0;
    table->count--;
}
