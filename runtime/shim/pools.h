// Memory that the driver keeps in reserve: stream-ordered pools, and each card's pool for graphs.
// A pool is charged what it has reserved, whatever part of that is handed out.
#pragma once

#include "call.h"

CUresult pool_found(CUresult result, const CUmemoryPool *pool, struct card *card);
CUresult pool_found_at(CUresult result, const CUmemoryPool *pool, const CUmemLocation *location,
                       CUmemAllocationType type);
CUresult pool_destroy(void);
CUresult pool_destroyed(CUresult result, CUmemoryPool pool);
// A destroyed pool keeps its memory until its last block is freed. Takes no lock.
void pool_let_go(void *pool);

// A NULL pool stands for the current pool of the stream's card.
CUresult pool_claim(struct call *call, CUmemoryPool pool, uint64_t bytes, CUstream stream);
CUresult pool_settle(struct call *call, CUresult result, const CUdeviceptr *pointer);

// Uploads a graph that allocates, so that its memory is mapped, and refused if need be, before anything runs.
CUresult pools_upload_graph(struct card *card, uint64_t bytes, CUgraphExec graph, CUstream stream);

void pools_refresh(void);
void pools_trim(const struct card *card);
void pools_after_fork(void);

static inline CUresult pools_refreshed(CUresult result) {
    pools_refresh();
    return result;
}
