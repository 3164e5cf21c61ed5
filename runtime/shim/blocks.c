#include "blocks.h"

#include "budget.h"
#include "driver.h"
#include "table.h"
#include "virtual_memory.h"

#define BLOCK_ALIGNMENT 512
#define PITCH_ALIGNMENT 512

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table pointers, handles;

static struct table *table_of(enum block_kind kind) {
    return kind == BLOCK_ARRAY || kind == BLOCK_MODULE ? &handles : &pointers;
}

// Large blocks take whole pages. Small ones share a page, and never straddle two.
static uint64_t footprint(uint64_t bytes) {
    if (bytes > DEVICE_PAGE)
        return round_up(bytes, DEVICE_PAGE);
    return bytes ? (uint32_t)DEVICE_PAGE / ((uint32_t)DEVICE_PAGE / (uint32_t)round_up(bytes, BLOCK_ALIGNMENT)) : 0;
}

CUresult block_claim(struct call *call, enum block_kind kind, uint64_t bytes) {
    call->kind = kind;
    return budget_claim_for(call, card_current(&call->context), footprint(bytes));
}

CUresult block_claim_pitched(struct call *call, size_t width, size_t height) {
    return block_claim(call, BLOCK_PLAIN, bounded_product(round_up(width, PITCH_ALIGNMENT), height));
}

static void refund(const struct entry *block) {
    const struct card *card = &cards[block->device];
    if (block->kind != BLOCK_POOLED)
        budget_adjust(card, -(int64_t)block->bytes);
    if (block->kind == BLOCK_MANAGED)
        budget_note_managed(card, -(int64_t)block->bytes);
    if (block->kind == BLOCK_ARRAY)
        virtual_memory_forget_array(block->key);
}

static struct entry block_of(const struct call *call, uint64_t key) {
    return (struct entry){key, call->bytes, call->context, (int16_t)call->card->device, (int16_t)call->kind};
}

// If the host has no memory for the record, the charge simply stays.
static void keep(struct entry block) {
    struct table *table = table_of(block.kind);
    pthread_mutex_lock(&lock);
    struct entry *stale = table_find(table, block.key); // Freed where no hook could see, as by a graph's free node.
    if (stale) {
        refund(stale);
        *stale = block;
    } else {
        table_add(table, block);
    }
    pthread_mutex_unlock(&lock);
}

CUresult block_record(struct call *call, CUresult result, const void *key) {
    uint64_t value = 0;
    if (result == CUDA_SUCCESS)
        __builtin_memcpy(&value, key, sizeof value);
    if (!call->card || !value)
        return budget_refund_call(call, result);
    if (call->kind == BLOCK_MANAGED)
        budget_note_managed(call->card, call->bytes);
    keep(block_of(call, value));
    return result;
}

CUresult block_record_pitched(struct call *call, CUresult result, const CUdeviceptr *pointer, const size_t *pitch,
                              size_t height) {
    if (result == CUDA_SUCCESS) {
        uint64_t bytes = footprint(bounded_product(*pitch, height));
        if (bytes <= call->bytes)
            budget_adjust(call->card, bytes - call->bytes);
        else
            result = budget_claim(call->card, bytes - call->bytes);
        if (result == CUDA_SUCCESS)
            call->bytes = bytes;
        else
            CUDA(cuMemFree_v2, *pointer);
    }
    return block_record(call, result, pointer);
}

CUresult block_take(struct call *call, enum block_kind family, uint64_t key) {
    pthread_mutex_lock(&lock);
    struct entry *block = table_find(table_of(family), key);
    if (block) {
        call->card = &cards[block->device];
        call->context = block->owner;
        call->bytes = block->bytes;
        call->kind = block->kind;
        table_remove(table_of(family), block);
    }
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult block_release(struct call *call, CUresult result, uint64_t key) {
    if (!call->card)
        return result;
    struct entry block = block_of(call, key);
    if (result == CUDA_SUCCESS)
        refund(&block);
    else
        keep(block);
    return result;
}

void blocks_orphan_pool(CUmemoryPool pool) {
    pthread_mutex_lock(&lock);
    FOR_EACH_ENTRY (block, &pointers)
        if (block->kind == BLOCK_POOLED && block->owner == pool) {
            block->kind = BLOCK_ORPHAN;
            budget_adjust(&cards[block->device], block->bytes);
        }
    pthread_mutex_unlock(&lock);
}

void blocks_release_ended(const struct card *card, bool (*ended)(CUcontext owner, CUcontext context),
                          CUcontext context) {
    struct table *tables[] = {&pointers, &handles};
    pthread_mutex_lock(&lock);
    for (int index = 0; index < 2; index++)
        FOR_EACH_ENTRY (block, tables[index])
            while (block->key && block->device == card->device && block->kind != BLOCK_POOLED &&
                   block->kind != BLOCK_ORPHAN && ended(block->owner, context)) {
                refund(block);
                table_remove(tables[index], block);
            }
    pthread_mutex_unlock(&lock);
}

void blocks_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pointers = handles = (struct table){0};
}
