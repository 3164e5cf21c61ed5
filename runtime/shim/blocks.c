#include "blocks.h"

#include "budget.h"
#include "driver.h"
#include "pools.h"
#include "table.h"
#include "virtual_memory.h"

#define BLOCK_ALIGNMENT 512
#define PITCH_ALIGNMENT 512

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table pointers, handles;
// Small blocks share pages, and one block keeps its whole page. So they are charged nothing, and their page is.
// `bytes` counts a page's blocks.
static struct table pages;

static struct table *table_of(enum block_kind kind) {
    return kind == BLOCK_ARRAY || kind == BLOCK_MODULE ? &handles : &pointers;
}

static bool lives_in_page(const struct entry *block) {
    return !block->bytes && (block->kind == BLOCK_PLAIN || block->kind == BLOCK_MANAGED);
}

static uint64_t page_of(const struct entry *block) {
    return block->key / DEVICE_PAGE * MAX_CARDS + block->device + 1;
}

static uint64_t footprint(enum block_kind kind, uint64_t bytes) {
    if (bytes > DEVICE_PAGE / 2)
        return round_up(bytes, DEVICE_PAGE);
    if (kind != BLOCK_ARRAY || !bytes)
        return 0;
    return DEVICE_PAGE / (DEVICE_PAGE / round_up(bytes, BLOCK_ALIGNMENT)); // An array's address is not known.
}

CUresult block_claim(struct call *call, enum block_kind kind, uint64_t bytes) {
    call->kind = kind;
    call->card = card_current(&call->context);
    bytes = footprint(kind, bytes);
    return bytes ? budget_claim_for(call, call->card, bytes) : CUDA_SUCCESS;
}

CUresult block_claim_pitched(struct call *call, size_t width, size_t height) {
    return block_claim(call, BLOCK_PLAIN, bounded_product(round_up(width, PITCH_ALIGNMENT), height));
}

static void refund_bytes(const struct entry *block, uint64_t bytes) {
    budget_adjust(&cards[block->device], -(int64_t)bytes);
    if (block->kind == BLOCK_MANAGED)
        budget_note_managed(&cards[block->device], -(int64_t)bytes);
}

// With the lock held.
static void refund(const struct entry *block) {
    struct entry *page = lives_in_page(block) ? table_find(&pages, page_of(block)) : NULL;
    if (page && --page->bytes == 0) {
        refund_bytes(page, DEVICE_PAGE);
        table_remove(&pages, page);
    }
    refund_bytes(block, block->bytes);
    if (block->kind == BLOCK_POOLED)
        pool_let_go(block->owner);
    if (block->kind == BLOCK_ARRAY)
        virtual_memory_forget_array(block->key);
}

// With the lock held. If the host has no memory for the record, the charge simply stays.
static void keep(struct entry block) {
    struct entry *stale = table_find(table_of(block.kind), block.key);
    if (stale) { // Freed where no hook could see.
        refund(stale);
        *stale = block;
    } else {
        table_add(table_of(block.kind), block);
    }
}

static void lock_and_keep(struct entry block) {
    pthread_mutex_lock(&lock);
    keep(block);
    pthread_mutex_unlock(&lock);
}

// Only the address tells whether a small block has opened a page, so the page is claimed afterwards.
static CUresult keep_in_page(struct card *card, struct entry block) {
    pthread_mutex_lock(&lock);
    struct entry *page = table_find(&pages, page_of(&block));
    if (!page) {
        pthread_mutex_unlock(&lock);
        if (budget_claim(card, DEVICE_PAGE) != CUDA_SUCCESS) {
            CUDA(cuMemFree_v2, block.key);
            return CUDA_ERROR_OUT_OF_MEMORY;
        }
        if (block.kind == BLOCK_MANAGED)
            budget_note_managed(card, DEVICE_PAGE);
        pthread_mutex_lock(&lock);
        if ((page = table_find(&pages, page_of(&block)))) // Another thread was quicker.
            refund_bytes(&block, DEVICE_PAGE);
    }
    if (page)
        page->bytes++;
    else
        table_add(&pages, (struct entry){page_of(&block), 1, NULL, block.device, block.kind});
    keep(block);
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

static struct entry block_of(const struct call *call, uint64_t key) {
    return (struct entry){key, call->bytes, call->context, (int16_t)call->card->device, (int16_t)call->kind};
}

CUresult block_record(const struct call *call, CUresult result, const void *key) {
    uint64_t value = 0;
    if (result == CUDA_SUCCESS)
        __builtin_memcpy(&value, key, sizeof value);
    if (!call->card || !value)
        return budget_refund_call(call, result);
    struct entry block = block_of(call, value);
    if (lives_in_page(&block))
        return keep_in_page(call->card, block);
    if (call->kind == BLOCK_MANAGED)
        budget_note_managed(call->card, call->bytes);
    lock_and_keep(block);
    return result;
}

CUresult block_record_pitched(struct call *call, CUresult result, const CUdeviceptr *pointer, const size_t *pitch,
                              size_t height) {
    if (result == CUDA_SUCCESS) {
        uint64_t bytes = footprint(BLOCK_PLAIN, bounded_product(*pitch, height));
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

void block_record_pooled(const struct card *card, CUdeviceptr pointer, void *pool) {
    lock_and_keep((struct entry){pointer, 0, pool, (int16_t)card->device, BLOCK_POOLED});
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

CUresult block_release(const struct call *call, CUresult result, uint64_t key) {
    if (!call->card)
        return result;
    struct entry block = block_of(call, key);
    pthread_mutex_lock(&lock);
    if (result == CUDA_SUCCESS)
        refund(&block);
    else
        keep(block);
    pthread_mutex_unlock(&lock);
    return result;
}

void blocks_release_ended(const struct card *card, bool (*ended)(CUcontext owner, CUcontext context),
                          CUcontext context) {
    struct table *tables[] = {&pointers, &handles};
    pthread_mutex_lock(&lock);
    for (int index = 0; index < 2; index++)
        FOR_EACH_ENTRY (block, tables[index])
            while (block->key && block->device == card->device && block->kind != BLOCK_POOLED &&
                   ended(block->owner, context)) {
                refund(block);
                table_remove(tables[index], block);
            }
    pthread_mutex_unlock(&lock);
}

void blocks_after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pointers = handles = pages = (struct table){0};
}
