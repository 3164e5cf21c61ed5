// Memory from cuMemCreate. It is refunded when its last handle and its last mapping are gone.
#pragma once

#include "call.h"

CUresult virtual_memory_claim(struct call *call, uint64_t bytes, const CUmemAllocationProp *properties);
CUresult virtual_memory_created(const struct call *call, CUresult result, const CUmemGenericAllocationHandle *handle);
CUresult virtual_memory_retained(CUresult result, const CUmemGenericAllocationHandle *handle, const void *address);
CUresult virtual_memory_release(struct call *call, CUmemGenericAllocationHandle handle);
CUresult virtual_memory_released(const struct call *call, CUresult result, CUmemGenericAllocationHandle handle);
CUresult virtual_memory_mapped(CUresult result, CUdeviceptr address, size_t bytes, CUmemGenericAllocationHandle handle);
CUresult virtual_memory_unmapped(CUresult result, CUdeviceptr address, size_t bytes);
// An array keeps all that was ever mapped into it until it is destroyed.
CUresult virtual_memory_mapped_to_arrays(CUresult result, const CUarrayMapInfo *operations, unsigned count);
void virtual_memory_forget_array(uint64_t array);
void virtual_memory_after_fork(void);
