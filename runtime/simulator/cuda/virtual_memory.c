/* Physical memory lasts until its last handle is released and its last mapping is gone. No context owns it. */
#include <fcntl.h>
#include <stdlib.h>

#include "device_memory.h"

struct physical_memory {
    struct object object;
    CUmemAllocationProp properties;
    struct device *charged; /* null for host memory and for memory that another process pays for */
    struct backing backing;
    unsigned handles, references;
};

struct mapping {
    CUdeviceptr address;
    size_t size;
    struct physical_memory *memory;
    LIST_ENTRY(mapping) neighbours;
};

#define FIND_MEMORY(variable, handle) \
    FIND(physical_memory, variable, PHYSICAL_MEMORY, (void *)(uintptr_t)(handle), CUDA_ERROR_INVALID_VALUE); \
    VALID(variable->handles)

CUresult location_device(const CUmemLocation *location, struct device **device) {
    VALID(location->type > CU_MEM_LOCATION_TYPE_INVALID && location->type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
    *device = location->type == CU_MEM_LOCATION_TYPE_DEVICE ? device_at(location->id) : NULL;
    return *device || location->type != CU_MEM_LOCATION_TYPE_DEVICE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

struct physical_memory *physical_memory_hold(CUmemGenericAllocationHandle handle) {
    struct physical_memory *memory = object_of((void *)(uintptr_t)handle, PHYSICAL_MEMORY);
    if (memory) memory->references++;
    return memory;
}

void physical_memory_drop(struct physical_memory *memory) {
    if (--memory->references) return;
    device_refund(memory->charged, memory->backing.size);
    backing_release(&memory->backing);
    object_destroy(memory);
}

static CUmemGenericAllocationHandle new_handle(struct physical_memory *memory) {
    memory->handles++;
    memory->references++;
    return (uintptr_t)memory;
}

static struct allocation *reservation_holding(CUdeviceptr address, size_t size) {
    struct allocation *found = allocation_containing(address);
    return found && found->family == RESERVATION && size <= found->size - (address - found->address) ? found : NULL;
}

static struct mapping *mapping_overlapping(const struct allocation *reservation, CUdeviceptr address, size_t size) {
    struct mapping *mapping = NULL;
    if (reservation)
        LIST_FOREACH(mapping, &reservation->mappings, neighbours)
            if (mapping->address < address + size && address < mapping->address + mapping->size) break;
    return mapping;
}

char *mapped_bytes(const struct allocation *reservation, CUdeviceptr address, size_t *available) {
    struct mapping *mapping = mapping_overlapping(reservation, address, 1);
    char *bytes = mapping ? backing_bytes(&mapping->memory->backing) : NULL;
    if (!bytes) return NULL;
    *available = MIN(*available, mapping->address + mapping->size - address);
    return bytes + (address - mapping->address);
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option) {
    ENTER();
    VALID(granularity && properties);
    *granularity = PAGE;
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *properties,
                     unsigned long long flags) {
    ENTER();
    VALID(handle && size && size % PAGE == 0 && properties && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED &&
          !flags);
    struct device *device = NULL;
    TRY(location_device(&properties->location, &device));
    TRY(device_charge(device, size));
    struct physical_memory *memory = object_new(PHYSICAL_MEMORY, sizeof *memory, NULL, NULL);
    memory->properties = *properties;
    memory->charged = device;
    memory->backing.size = size;
    *handle = new_handle(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    ENTER();
    FIND_MEMORY(memory, handle);
    memory->handles--;
    physical_memory_drop(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *pointer) {
    ENTER();
    CUdeviceptr address = (uintptr_t)pointer;
    struct mapping *mapping = mapping_overlapping(reservation_holding(address, 1), address, 1);
    VALID(handle && mapping);
    *handle = new_handle(mapping->memory);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties, CUmemGenericAllocationHandle handle) {
    ENTER();
    FIND_MEMORY(memory, handle);
    VALID(properties);
    *properties = memory->properties;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
    ENTER();
    VALID(address && size && size % PAGE == 0 && !flags);
    const struct allocation *reservation = allocation_new(RESERVATION, NULL, size, NULL, allocation_release);
    REQUIRE(reservation, CUDA_ERROR_OUT_OF_MEMORY);
    *address = reservation->address;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
    ENTER();
    struct allocation *reservation = reservation_holding(address, size);
    VALID(reservation && reservation->size == size && LIST_EMPTY(&reservation->mappings));
    object_destroy(reservation);
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
    ENTER();
    FIND_MEMORY(memory, handle);
    struct allocation *reservation = reservation_holding(address, size);
    VALID(reservation && address % PAGE == 0 && !flags && !mapping_overlapping(reservation, address, size));
    REQUIRE(offset == 0 && size == memory->backing.size, CUDA_ERROR_NOT_SUPPORTED);
    struct mapping *mapping = allocate_zeroed(sizeof *mapping);
    *mapping = (struct mapping){address, size, physical_memory_hold(handle)};
    LIST_INSERT_HEAD(&reservation->mappings, mapping, neighbours);
    return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
    ENTER();
    const struct allocation *reservation = reservation_holding(address, size);
    VALID(reservation && size);
    const struct mapping *first = mapping_overlapping(reservation, address, 1);
    const struct mapping *last = mapping_overlapping(reservation, address + size - 1, 1);
    VALID((!first || first->address == address) && (!last || last->address + last->size == address + size));
    for (struct mapping *mapping; (mapping = mapping_overlapping(reservation, address, size));) {
        LIST_REMOVE(mapping, neighbours);
        physical_memory_drop(mapping->memory);
        free(mapping);
    }
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access, size_t count) {
    ENTER();
    VALID(access && count && mapping_overlapping(reservation_holding(address, size), address, size));
    return CUDA_SUCCESS;
}

CUresult cuMemExportToShareableHandle(void *shareable, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags) {
    ENTER();
    FIND_MEMORY(memory, handle);
    VALID(shareable && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR &&
          (memory->properties.requestedHandleTypes & type));
    int file = fcntl(backing_share(&memory->backing), F_DUPFD_CLOEXEC, 0);
    REQUIRE(file >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    *(int *)shareable = file;
    return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shareable,
                                        CUmemAllocationHandleType type) {
    ENTER();
    struct backing backing;
    VALID(handle && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR &&
          backing_adopt(&backing, (int)(intptr_t)shareable));
    struct physical_memory *memory = object_new(PHYSICAL_MEMORY, sizeof *memory, NULL, NULL);
    memory->properties = (CUmemAllocationProp){CU_MEM_ALLOCATION_TYPE_PINNED, type, {CU_MEM_LOCATION_TYPE_DEVICE}};
    memory->backing = backing;
    *handle = new_handle(memory);
    return CUDA_SUCCESS;
}
