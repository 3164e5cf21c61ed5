#include "contexts.h"

#include "blocks.h"
#include "budget.h"
#include "driver.h"
#include "lanes.h"
#include "table.h"

#include <string.h>

// Most of a context is a stack for every thread that the card can hold. The agent's measurement corrects the guess.
#define CONTEXT_BASE (64 * MIB)
#define CONTEXT_PER_THREAD 1792

// Held across the driver's calls on primary contexts, which the driver serialises anyway.
// Recursive, because a profiler's callback may come back in from there.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct table created, green;
static struct {
    uint64_t primary_bytes; // Zero while the primary context is inactive.
    int primary_references;
    uint64_t all_bytes;
} usage[MAX_CARDS];

static uint64_t resident_threads(const struct card *card) {
    int processors = 0, threads = 0;
    CUDA(cuDeviceGetAttribute, &processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card->device);
    CUDA(cuDeviceGetAttribute, &threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, card->device);
    return (uint64_t)processors * threads;
}

static void note(const struct card *card, int64_t bytes) {
    usage[card->device].all_bytes += bytes;
    budget_note_estimate(card, bytes);
}

static void refund(const struct card *card, uint64_t bytes) {
    budget_adjust(card, -(int64_t)bytes);
    note(card, -(int64_t)bytes);
    if (!usage[card->device].all_bytes)
        budget_drop_correction(card);
}

CUresult context_claim(struct call *call, CUdevice device) {
    struct card *card = card_of_device(device);
    if (!card)
        return CUDA_SUCCESS;
    uint64_t bytes = round_up(CONTEXT_BASE + CONTEXT_PER_THREAD * resident_threads(card), DEVICE_PAGE);
    // Under a limit smaller than a context, one context takes all of it, so the program can see that nothing is free.
    return budget_claim_for(call, card, card->limit.memory ? MIN(bytes, card->limit.memory) : bytes);
}

CUresult context_created(const struct call *call, CUresult result, const CUcontext *context) {
    if (result != CUDA_SUCCESS || !call->card)
        return budget_refund_call(call, result);
    pthread_mutex_lock(&lock);
    table_add(&created, (struct entry){.key = (uintptr_t)*context, call->bytes, .device = (int16_t)call->card->device});
    note(call->card, call->bytes);
    pthread_mutex_unlock(&lock);
    return result;
}

static bool is_same(CUcontext owner, CUcontext context) {
    return owner == context;
}

static bool is_primary_or_green(CUcontext owner, CUcontext unused) {
    (void)unused;
    return !table_find(&created, (uintptr_t)owner);
}

CUresult context_destroy(struct call *call, CUcontext context) {
    pthread_mutex_lock(&lock);
    const struct entry *entry = table_find(&created, (uintptr_t)context);
    if (entry)
        lanes_drop(call->card = &cards[entry->device]);
    return CUDA_SUCCESS;
}

CUresult context_destroyed(const struct call *call, CUresult result, CUcontext context) {
    if (result == CUDA_SUCCESS && call->card) {
        struct entry *entry = table_find(&created, (uintptr_t)context);
        blocks_release_ended(call->card, is_same, context);
        refund(call->card, entry->bytes);
        table_remove(&created, entry);
    }
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult primary_retain(struct call *call, CUdevice device) {
    pthread_mutex_lock(&lock);
    call->card = card_of_device(device);
    CUresult result = call->card && !usage[device].primary_bytes ? context_claim(call, device) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS)
        pthread_mutex_unlock(&lock);
    return result;
}

CUresult primary_retained(const struct call *call, CUresult result) {
    if (result != CUDA_SUCCESS || !call->card) {
        budget_refund_call(call, result);
    } else {
        usage[call->card->device].primary_references++;
        usage[call->card->device].primary_bytes += call->bytes;
        note(call->card, call->bytes);
    }
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult primary_release(struct call *call, CUdevice device, bool resets) {
    pthread_mutex_lock(&lock);
    call->card = card_of_device(device);
    if (call->card && (resets || usage[device].primary_references <= 1))
        lanes_drop(call->card);
    return CUDA_SUCCESS;
}

CUresult primary_released(const struct call *call, CUresult result, bool resets) {
    if (result == CUDA_SUCCESS && call->card) {
        CUdevice device = call->card->device;
        unsigned flags;
        int active = 1;
        if (!resets && usage[device].primary_references)
            usage[device].primary_references--;
        CUDA(cuDevicePrimaryCtxGetState, device, &flags, &active);
        if (resets || !active)
            blocks_release_ended(call->card, is_primary_or_green, NULL);
        if (!active) {
            refund(call->card, usage[device].primary_bytes);
            usage[device].primary_bytes = usage[device].primary_references = 0;
        }
    }
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult green_created(const struct call *call, CUresult result, const CUgreenCtx *context) {
    if (result == CUDA_SUCCESS && call->card)
        table_add(&green, (struct entry){.key = (uintptr_t)*context, .device = (int16_t)call->card->device});
    return primary_retained(call, result);
}

CUresult green_destroy(struct call *call, CUgreenCtx context) {
    pthread_mutex_lock(&lock);
    const struct entry *entry = table_find(&green, (uintptr_t)context);
    if (entry)
        lanes_drop(call->card = &cards[entry->device]);
    return CUDA_SUCCESS;
}

CUresult green_destroyed(const struct call *call, CUresult result, CUgreenCtx context) {
    if (result == CUDA_SUCCESS && call->card)
        table_remove(&green, table_find(&green, (uintptr_t)context));
    return primary_released(call, result, false);
}

static uint64_t limit_cost(const struct card *card, CUlimit limit, uint64_t value) {
    if (limit == CU_LIMIT_STACK_SIZE)
        return bounded_product(value, resident_threads(card));
    return limit == CU_LIMIT_MALLOC_HEAP_SIZE || limit == CU_LIMIT_PRINTF_FIFO_SIZE ? MIN(value, MAX_BYTES) : 0;
}

static uint64_t present_limit_cost(const struct card *card, CUlimit limit) {
    size_t value = 0;
    CUDA(cuCtxGetLimit, &value, limit);
    return limit_cost(card, limit, value);
}

CUresult context_limit_claim(struct call *call, CUlimit limit, size_t value) {
    struct card *card = card_current(&call->context);
    if (!card)
        return CUDA_SUCCESS;
    call->reading = present_limit_cost(card, limit);
    uint64_t growth = excess(limit_cost(card, limit, value), call->reading);
    call->card = card;
    return growth ? budget_claim_for(call, card, growth) : CUDA_SUCCESS;
}

CUresult context_limit_set(const struct call *call, CUresult result, CUlimit limit) {
    if (result != CUDA_SUCCESS || !call->card)
        return budget_refund_call(call, result);
    pthread_mutex_lock(&lock);
    struct entry *entry = table_find(&created, (uintptr_t)call->context);
    uint64_t *bytes = entry ? &entry->bytes : &usage[call->card->device].primary_bytes;
    int64_t change = present_limit_cost(call->card, limit) - call->reading;
    if (change <= -(int64_t)*bytes) // Only where a tiny limit has cut the context's own charge short.
        change = 0;
    *bytes += change;
    note(call->card, change);
    budget_adjust(call->card, change - call->bytes);
    pthread_mutex_unlock(&lock);
    return result;
}

void contexts_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    created = green = (struct table){0};
    memset(usage, 0, sizeof usage);
}
