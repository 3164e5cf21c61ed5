// Allocations that one call makes and another frees. Each is refunded exactly what it was charged, once.
#pragma once

#include "call.h"

enum block_kind {
    BLOCK_PLAIN,
    BLOCK_MANAGED,
    BLOCK_POOLED, // Its owner is a pool, which pays for it.
    BLOCK_ARRAY,
    BLOCK_MODULE,
};

// Charges the current context's card for what the driver will really set aside.
CUresult block_claim(struct call *call, enum block_kind kind, uint64_t bytes);
CUresult block_claim_pitched(struct call *call, size_t width, size_t height);
// Keeps the claim under the pointer or handle at `key`, or refunds it if the driver failed.
CUresult block_record(const struct call *call, CUresult result, const void *key);
CUresult block_record_pitched(struct call *call, CUresult result, const CUdeviceptr *pointer, const size_t *pitch,
                              size_t height);
void block_record_pooled(const struct card *card, CUdeviceptr pointer, void *pool);

// The record goes first, since the driver may give the address to another thread before its free returns.
CUresult block_take(struct call *call, enum block_kind family, uint64_t key);
CUresult block_release(const struct call *call, CUresult result, uint64_t key);

// Refunds the card's blocks whose context has ended.
void blocks_release_ended(const struct card *card, bool (*ended)(CUcontext owner, CUcontext context),
                          CUcontext context);
void blocks_after_fork(void);
