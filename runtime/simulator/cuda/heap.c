/* Blocks of up to 1 MiB are cut from shared pages. A freed block waits for a request of its size; an empty page goes
 * back. */
#include <stdlib.h>

#include "device_memory.h"

#define UNITS_PER_PAGE (PAGE / SMALL_UNIT)

struct block {
    struct page *page;
    size_t units;
    struct allocation *allocation; /* null while the block is free */
    LIST_ENTRY(block) same_size;
};

struct page {
    struct heap *heap;
    struct allocation *memory;
    size_t units_cut, live_blocks;
    LIST_ENTRY(page) spares;
    struct block blocks[UNITS_PER_PAGE]; /* by the unit at which each starts */
};

struct heap {
    struct page *newest;
    LIST_HEAD(, block) free_blocks[SMALL_LIMIT / SMALL_UNIT + 1];
};

static LIST_HEAD(, page) spare_pages;

static CUresult add_page(struct context *context) {
    struct allocation *memory = NULL;
    TRY(allocate_pages(SHARED_PAGE, context, PAGE, NULL, &memory));
    struct page *page = LIST_FIRST(&spare_pages);
    if (page) LIST_REMOVE(page, spares);
    else page = allocate_zeroed(sizeof *page);
    page->heap = context->heap;
    page->memory = memory;
    memory->page = context->heap->newest = page;
    return CUDA_SUCCESS;
}

static void remove_page(struct page *page) {
    for (size_t unit = 0; unit < page->units_cut;) {
        struct block *block = &page->blocks[unit];
        LIST_REMOVE(block, same_size);
        unit += block->units;
        block->units = 0;
    }
    if (page->heap->newest == page) page->heap->newest = NULL;
    page->units_cut = 0;
    object_destroy(page->memory);
    LIST_INSERT_HEAD(&spare_pages, page, spares);
}

static struct block *block_starting(struct page *page, CUdeviceptr address) {
    return &page->blocks[(address - page->memory->address) / SMALL_UNIT];
}

static void release_block(void *object) {
    const struct allocation *allocation = object;
    struct page *page = allocation->page;
    struct block *block = block_starting(page, allocation->address);
    block->allocation = NULL;
    LIST_INSERT_HEAD(&page->heap->free_blocks[block->units], block, same_size);
    if (--page->live_blocks == 0) remove_page(page);
}

static CUresult take_block(struct context *context, size_t units, struct block **block) {
    struct heap *heap = context->heap;
    if ((*block = LIST_FIRST(&heap->free_blocks[units]))) {
        LIST_REMOVE(*block, same_size);
        return CUDA_SUCCESS;
    }
    if (!heap->newest || heap->newest->units_cut + units > UNITS_PER_PAGE) TRY(add_page(context));
    *block = &heap->newest->blocks[heap->newest->units_cut];
    **block = (struct block){.page = heap->newest, .units = units};
    heap->newest->units_cut += units;
    return CUDA_SUCCESS;
}

CUresult heap_allocate(struct context *context, size_t size, CUdeviceptr *address) {
    if (!context->heap) context->heap = allocate_zeroed(sizeof *context->heap);
    struct block *block = NULL;
    TRY(take_block(context, round_up(size, SMALL_UNIT) / SMALL_UNIT, &block));
    struct page *page = block->page;
    struct allocation *allocation = object_new(ALLOCATION, sizeof *allocation, &context->objects, release_block);
    allocation->family = SMALL;
    allocation->device = context->device;
    allocation->size = size;
    allocation->page = page;
    *address = allocation->address = page->memory->address + (size_t)(block - page->blocks) * SMALL_UNIT;
    block->allocation = allocation;
    page->live_blocks++;
    return CUDA_SUCCESS;
}

struct allocation *heap_block_containing(const struct allocation *shared_page, CUdeviceptr address) {
    const struct block *block = block_starting(shared_page->page, address);
    while (!block->units) block--;
    return block->allocation;
}

struct allocation *heap_page_of(const struct allocation *block) { return block->page->memory; }

void heap_destroy(struct context *context) {
    free(context->heap);
    context->heap = NULL;
}
