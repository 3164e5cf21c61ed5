/* Each power-of-two size has an arena of equal slots, so an address leads to its allocation in constant time. */
#include <search.h>

#include "device_memory.h"

#define PAGE_BITS 21
#define ARENA_BITS 41
#define ARENAS (ARENA_BITS - PAGE_BITS + 1)
#define FIRST_ADDRESS ((CUdeviceptr)1 << 42) /* below where Linux puts a process's heap and mappings */

static struct arena {
    struct allocation **slots;
    uint32_t *vacated, vacated_count, used;
} arenas[ARENAS];

/* The host can touch managed memory, so it has host addresses, kept in a tree. */
static void *managed;

static int compare_ranges(const void *left_pointer, const void *right_pointer) {
    const struct allocation *left = left_pointer, *right = right_pointer;
    return left->address + left->size <= right->address ? -1 : left->address >= right->address + right->size;
}

static unsigned arena_number(CUdeviceptr address) { return (unsigned)((address - FIRST_ADDRESS) >> ARENA_BITS); }

static uint32_t slot_number(CUdeviceptr address) {
    return (uint32_t)((address & (((CUdeviceptr)1 << ARENA_BITS) - 1)) >> (PAGE_BITS + arena_number(address)));
}

bool is_device_address(CUdeviceptr address) {
    return address >= FIRST_ADDRESS && address - FIRST_ADDRESS < (CUdeviceptr)ARENAS << ARENA_BITS;
}

static CUdeviceptr take_slot(struct allocation *allocation) {
    unsigned number = 0;
    while (number < ARENAS && PAGE << number < allocation->size) number++;
    if (number == ARENAS) return 0;
    struct arena *arena = &arenas[number];
    size_t capacity = (size_t)1 << (ARENA_BITS - PAGE_BITS - number);
    if (!arena->slots) {
        arena->slots = allocate_zeroed(capacity * sizeof *arena->slots);
        arena->vacated = allocate_zeroed(capacity * sizeof *arena->vacated);
    }
    if (!arena->vacated_count && arena->used == capacity) return 0;
    uint32_t slot = arena->vacated_count ? arena->vacated[--arena->vacated_count] : arena->used++;
    arena->slots[slot] = allocation;
    return FIRST_ADDRESS + ((CUdeviceptr)number << ARENA_BITS) + ((CUdeviceptr)slot << (PAGE_BITS + number));
}

struct allocation *allocation_new(enum family family, struct device *device, size_t size, struct object_list *owner,
                                  void (*release)(void *)) {
    struct allocation *allocation = object_new(ALLOCATION, sizeof *allocation, owner, NULL);
    allocation->family = family;
    allocation->device = device;
    allocation->size = size;
    allocation->backing.size = round_up(size, PAGE);
    allocation->address = family == MANAGED ? (CUdeviceptr)backing_bytes(&allocation->backing) : take_slot(allocation);
    if (!allocation->address) {
        object_destroy(allocation);
        return NULL;
    }
    if (family == MANAGED) tsearch(allocation, &managed, compare_ranges);
    allocation->object.release = release;
    return allocation;
}

void allocation_release(void *object) {
    struct allocation *allocation = object;
    if (allocation->family == MANAGED) {
        tdelete(allocation, &managed, compare_ranges);
    } else {
        struct arena *arena = &arenas[arena_number(allocation->address)];
        arena->slots[slot_number(allocation->address)] = NULL;
        arena->vacated[arena->vacated_count++] = slot_number(allocation->address);
    }
    backing_release(&allocation->backing);
}

struct allocation *allocation_containing(CUdeviceptr address) {
    if (!is_device_address(address)) {
        struct allocation **found =
            tfind(&(struct allocation){.address = address, .size = 1}, &managed, compare_ranges);
        return found ? *found : NULL;
    }
    const struct arena *arena = &arenas[arena_number(address)];
    struct allocation *allocation = arena->slots ? arena->slots[slot_number(address)] : NULL;
    if (allocation && allocation->family == SHARED_PAGE) allocation = heap_block_containing(allocation, address);
    return allocation && address - allocation->address < allocation->size ? allocation : NULL;
}

struct allocation *allocation_at(CUdeviceptr address) {
    struct allocation *allocation = allocation_containing(address);
    return allocation && allocation->address == address ? allocation : NULL;
}
