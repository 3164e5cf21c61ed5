/* Device memory. Addresses are only numbers, and host memory stands behind them once bytes are copied. */
#pragma once

#include "driver.h"

#define SMALL_UNIT 512
#define SMALL_LIMIT MIB
#define POOL_STEP (32 * MIB)

struct backing {
    char *bytes;
    size_t size;
    int shared_file; /* 0 until another process is given the bytes */
};

enum family { PLAIN, SHARED_PAGE, SMALL, MANAGED, POOLED, GRAPH_OWNED, RESERVATION, IMPORTED };

struct allocation {
    struct object object;
    enum family family;
    CUdeviceptr address;
    size_t size;
    struct device *device;
    struct backing backing;
    union {
        struct page *page; /* SHARED_PAGE and SMALL */
        struct pool *pool; /* POOLED */
        struct {
            bool live;
            unsigned graphs;
        }; /* GRAPH_OWNED */
        LIST_HEAD(, mapping) mappings; /* RESERVATION */
    };
};

struct physical_memory;

/* backing.c */
char *backing_bytes(struct backing *backing);
int backing_share(struct backing *backing);
bool backing_adopt(struct backing *backing, int file);
void backing_release(struct backing *backing);

/* address.c: the new allocation has an address of its own, or is null when there is none to give. */
struct allocation *allocation_new(enum family family, struct device *device, size_t size, struct object_list *owner,
                                  void (*release)(void *));
void allocation_release(void *allocation);
struct allocation *allocation_containing(CUdeviceptr address);
struct allocation *allocation_at(CUdeviceptr address);
bool is_device_address(CUdeviceptr address);

/* heap.c: small blocks share pages. */
CUresult heap_allocate(struct context *context, size_t size, CUdeviceptr *address);
struct allocation *heap_block_containing(const struct allocation *shared_page, CUdeviceptr address);
struct allocation *heap_page_of(const struct allocation *block);
void heap_destroy(struct context *context);

/* allocate.c */
CUresult allocate_pages(enum family family, struct context *context, size_t size, struct object_list *owner,
                        struct allocation **allocation);
CUresult allocate_plain(const struct context *context, size_t size, CUdeviceptr *address);
CUresult allocation_free(CUdeviceptr address);

/* pool.c */
void pools_release_unused(void);

/* virtual_memory.c */
CUresult location_device(const CUmemLocation *location, struct device **device);
char *mapped_bytes(const struct allocation *reservation, CUdeviceptr address, size_t *available);
struct physical_memory *physical_memory_hold(CUmemGenericAllocationHandle handle);
void physical_memory_drop(struct physical_memory *memory);

/* graph_memory.c */
CUresult graph_allocation_new(struct device *device, size_t size, CUdeviceptr *address);
void graph_allocation_hold(CUdeviceptr address);
void graph_allocation_drop(CUdeviceptr address);
void graph_allocation_set_live(struct allocation *allocation, bool live);
CUresult graph_memory_reserve(struct device *device, size_t more);

/* copy.c: these also take host addresses. */
CUresult copy_bytes(CUdeviceptr to, CUdeviceptr from, size_t size);
CUresult fill_bytes(CUdeviceptr to, unsigned char value, size_t size);
