#include "virtual_memory.h"

#include "budget.h"
#include "driver.h"
#include "table.h"

#include <stdlib.h>

struct backing {
    const struct card *card;
    uint64_t bytes;
    unsigned references; // Handles, mappings and arrays together.
    unsigned handles;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// Each entry's owner is a backing. Mappings of imported and host memory have none.
static struct table by_handle, by_address;
// Keyed by array and backing together; `bytes` holds the array.
static struct table by_array;

static struct backing *backing_of(CUmemGenericAllocationHandle handle) {
    const struct entry *entry = table_find(&by_handle, handle);
    return entry ? entry->owner : NULL;
}

static void let_go(struct backing *backing) {
    if (backing && --backing->references == 0) {
        budget_adjust(backing->card, -(int64_t)backing->bytes);
        free(backing);
    }
}

static void add_handle(struct backing *backing, CUmemGenericAllocationHandle handle) {
    backing->references++;
    if (backing->handles++ == 0)
        table_add(&by_handle, (struct entry){.key = handle, .owner = backing});
}

CUresult virtual_memory_claim(struct call *call, uint64_t bytes, const CUmemAllocationProp *properties) {
    return budget_claim_for(call, properties ? card_of_location(&properties->location) : NULL, MIN(bytes, MAX_BYTES));
}

CUresult virtual_memory_created(const struct call *call, CUresult result, const CUmemGenericAllocationHandle *handle) {
    if (result != CUDA_SUCCESS || !call->card)
        return budget_refund_call(call, result);
    struct backing *backing = malloc(sizeof *backing);
    if (!backing) {
        CUDA(cuMemRelease, *handle);
        return budget_refund_call(call, CUDA_ERROR_OUT_OF_MEMORY);
    }
    *backing = (struct backing){.card = call->card, .bytes = call->bytes};
    pthread_mutex_lock(&lock);
    add_handle(backing, *handle);
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult virtual_memory_retained(CUresult result, const CUmemGenericAllocationHandle *handle, const void *address) {
    if (result != CUDA_SUCCESS)
        return result;
    pthread_mutex_lock(&lock);
    struct backing *backing = backing_of(*handle);
    if (!backing) // Every handle was released, and only the mapping knows the memory.
        FOR_EACH_ENTRY (mapping, &by_address)
            if ((uintptr_t)address - mapping->key < mapping->bytes)
                backing = mapping->owner;
    if (backing)
        add_handle(backing, *handle);
    pthread_mutex_unlock(&lock);
    return result;
}

// The handle is forgotten first, since the driver may give its value to another thread before the release returns.
CUresult virtual_memory_release(struct call *call, CUmemGenericAllocationHandle handle) {
    pthread_mutex_lock(&lock);
    struct backing *backing = call->subject = backing_of(handle);
    if (backing && --backing->handles == 0)
        table_remove(&by_handle, table_find(&by_handle, handle));
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult virtual_memory_released(const struct call *call, CUresult result, CUmemGenericAllocationHandle handle) {
    pthread_mutex_lock(&lock);
    if (result != CUDA_SUCCESS && call->subject)
        add_handle(call->subject, handle);
    let_go(call->subject);
    pthread_mutex_unlock(&lock);
    return result;
}

static void hold(struct table *table, struct entry entry) {
    struct backing *backing = entry.owner;
    if (table_find(table, entry.key))
        return;
    table_add(table, entry);
    if (backing)
        backing->references++;
}

CUresult virtual_memory_mapped(CUresult result, CUdeviceptr address, size_t bytes,
                               CUmemGenericAllocationHandle handle) {
    pthread_mutex_lock(&lock);
    if (result == CUDA_SUCCESS)
        hold(&by_address, (struct entry){.key = address, .bytes = bytes, .owner = backing_of(handle)});
    pthread_mutex_unlock(&lock);
    return result;
}

// One call may cover several mappings.
CUresult virtual_memory_unmapped(CUresult result, CUdeviceptr address, size_t bytes) {
    pthread_mutex_lock(&lock);
    for (uint64_t done = 0; result == CUDA_SUCCESS && done < bytes;) {
        struct entry *mapping = table_find(&by_address, address + done);
        done += mapping ? mapping->bytes : DEVICE_PAGE;
        if (mapping) {
            let_go(mapping->owner);
            table_remove(&by_address, mapping);
        }
    }
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult virtual_memory_mapped_to_arrays(CUresult result, const CUarrayMapInfo *operations, unsigned count) {
    pthread_mutex_lock(&lock);
    for (unsigned index = 0; result == CUDA_SUCCESS && index < count; index++) {
        struct backing *backing = backing_of(operations[index].memHandle.memHandle);
        uint64_t array = (uintptr_t)operations[index].resource.array;
        uint64_t pair = array * UINT64_C(0x9e3779b97f4a7c15) + (uintptr_t)backing;
        if (backing && operations[index].memOperationType == CU_MEM_OPERATION_TYPE_MAP)
            hold(&by_array, (struct entry){.key = pair | 1, .bytes = array, .owner = backing});
    }
    pthread_mutex_unlock(&lock);
    return result;
}

void virtual_memory_forget_array(uint64_t array) {
    pthread_mutex_lock(&lock);
    FOR_EACH_ENTRY (entry, &by_array)
        while (entry->key && entry->bytes == array) {
            let_go(entry->owner);
            table_remove(&by_array, entry);
        }
    pthread_mutex_unlock(&lock);
}

void virtual_memory_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    by_handle = by_address = by_array = (struct table){0};
}
