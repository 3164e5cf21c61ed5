#include "pools.h"

#include "blocks.h"
#include "budget.h"
#include "capture.h"
#include "driver.h"

#include <stdlib.h>

#define POOL_GROWTH (32 * MIB)

struct pool {
    struct pool *next;
    CUmemoryPool handle; // NULL for a card's graph pool.
    struct card *card;   // NULL for a pool in host memory.
    bool managed, used;
    uint64_t charged;
    atomic_size_t references; // Its blocks, and the list.
};

// Held from a claim until it is settled, so that one thread's growth is never taken for another's.
// Recursive, because a claim that does not fit trims the pools.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct pool *pools;
static atomic_bool any_used;

static struct pool *find_or_add(CUmemoryPool handle, struct card *card) {
    struct pool *pool = pools;
    while (pool && !(pool->handle == handle && (handle || pool->card == card)))
        pool = pool->next;
    if (!pool && (pool = malloc(sizeof *pool))) {
        *pool = (struct pool){.next = pools, .handle = handle, .card = card, .references = 1};
        pools = pool;
    }
    return pool;
}

static uint64_t reserved_by(const struct pool *pool) {
    cuuint64_t bytes = pool->charged;
    if (pool->handle)
        CUDA(cuMemPoolGetAttribute, pool->handle, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes);
    else
        CUDA(cuDeviceGetGraphMemAttribute, pool->card->device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &bytes);
    return bytes;
}

// `claimed` bytes are in the budget already.
static void charge(struct pool *pool, uint64_t bytes, uint64_t claimed) {
    budget_adjust(pool->card, bytes - pool->charged - claimed);
    if (pool->managed)
        budget_note_managed(pool->card, bytes - pool->charged);
    pool->charged = bytes;
}

// Charges the pool's present size, and says whether any growth beyond the claim has fitted.
static CUresult settle(struct pool *pool, uint64_t claimed) {
    uint64_t unclaimed = excess(reserved_by(pool), pool->charged + claimed);
    pool->used = false; // Keeps a trim from charging the growth a second time.
    CUresult result = unclaimed ? budget_claim(pool->card, unclaimed) : CUDA_SUCCESS;
    charge(pool, reserved_by(pool), result == CUDA_SUCCESS ? claimed + unclaimed : claimed);
    any_used = pool->used = true;
    return result;
}

static void update(const struct card *trimmed) {
    if (!any_used)
        return;
    pthread_mutex_lock(&lock);
    CUstreamCaptureMode mode = capture_relax();
    for (struct pool *pool = pools; pool; pool = pool->next) {
        if (!pool->used)
            continue;
        if (pool->card == trimmed && pool->handle)
            CUDA(cuMemPoolTrimTo, pool->handle, 0);
        else if (pool->card == trimmed)
            CUDA(cuDeviceGraphMemTrim, trimmed->device);
        charge(pool, reserved_by(pool), 0);
    }
    capture_restore(mode);
    pthread_mutex_unlock(&lock);
}

void pools_refresh(void) {
    update(NULL);
}

void pools_trim(const struct card *card) {
    update(card);
}

static void note(CUmemoryPool handle, struct card *card, bool managed) {
    pthread_mutex_lock(&lock);
    struct pool *pool = find_or_add(handle, card);
    if (pool)
        pool->managed |= managed;
    pthread_mutex_unlock(&lock);
}

CUresult pool_found(CUresult result, const CUmemoryPool *pool, struct card *card) {
    if (result == CUDA_SUCCESS)
        note(*pool, card, false);
    return result;
}

CUresult pool_found_at(CUresult result, const CUmemoryPool *pool, const CUmemLocation *location,
                       CUmemAllocationType type) {
    if (result == CUDA_SUCCESS)
        note(*pool, card_of_location(location), type == CU_MEM_ALLOCATION_TYPE_MANAGED);
    return result;
}

void pool_let_go(void *subject) {
    struct pool *pool = subject;
    if (--pool->references)
        return;
    if (pool->card)
        charge(pool, 0, 0);
    free(pool);
}

CUresult pool_destroy(void) {
    pthread_mutex_lock(&lock);
    return CUDA_SUCCESS;
}

CUresult pool_destroyed(CUresult result, CUmemoryPool handle) {
    struct pool **link = &pools;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    if (result == CUDA_SUCCESS && *link) {
        struct pool *pool = *link;
        *link = pool->next;
        pool_let_go(pool);
    }
    pthread_mutex_unlock(&lock);
    return result;
}

// The least that the pool must grow by. Fragments can make it more, which settling finds.
static uint64_t growth_for(struct pool *pool, uint64_t bytes) {
    cuuint64_t in_use = 0;
    charge(pool, reserved_by(pool), 0);
    CUDA(cuMemPoolGetAttribute, pool->handle, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &in_use);
    return round_up(excess(bytes, excess(pool->charged, in_use)), POOL_GROWTH);
}

CUresult pool_claim(struct call *call, CUmemoryPool handle, uint64_t bytes, CUstream stream) {
    stream = call_stream(call, stream);
    // A captured allocation becomes a node, and its graph pays.
    struct card *card = stream_is_captured(stream) ? NULL : card_of_stream(stream, &call->context);
    if (!card || (!handle && CUDA(cuDeviceGetMemPool, &handle, card->device)))
        return CUDA_SUCCESS;
    pthread_mutex_lock(&lock);
    struct pool *pool = find_or_add(handle, card);
    if (pool && pool->managed && !pool->card) // Managed memory moves to the card that uses it.
        pool->card = card;
    CUresult result = !pool        ? CUDA_ERROR_OUT_OF_MEMORY
                      : pool->card ? budget_claim_for(call, pool->card, growth_for(pool, bytes))
                                   : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS && call->card)
        call->subject = pool;
    else
        pthread_mutex_unlock(&lock);
    return result;
}

CUresult pool_settle(struct call *call, CUresult result, const CUdeviceptr *pointer) {
    struct pool *pool = call->subject;
    if (!pool)
        return result;
    if (result != CUDA_SUCCESS) {
        budget_refund_call(call, result);
    } else if ((result = settle(pool, call->bytes)) != CUDA_SUCCESS) {
        CUDA(cuMemFree_v2, *pointer);
        pools_trim(pool->card);
    } else if (*pointer) {
        pool->references++;
        block_record_pooled(pool->card, *pointer, pool);
    }
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult pools_upload_graph(struct card *card, uint64_t bytes, CUgraphExec graph, CUstream stream) {
    pthread_mutex_lock(&lock);
    struct pool *pool = find_or_add(NULL, card);
    // Graphs share the pool, so only what exceeds all of it is sure to be new.
    uint64_t claimed = pool ? excess(bytes, pool->charged) : 0;
    CUresult result = !pool ? CUDA_ERROR_OUT_OF_MEMORY : claimed ? budget_claim(card, claimed) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS) {
        CUDA(cuGraphUpload, graph, stream); // If this fails, the program's own call says why.
        if (settle(pool, claimed) != CUDA_SUCCESS) {
            pools_trim(card);
            result = CUDA_ERROR_OUT_OF_MEMORY;
        }
    }
    pthread_mutex_unlock(&lock);
    return result;
}

void pools_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pools = NULL;
    any_used = false;
}
