/* Entry points that exist so that they can be found, and that refuse every call. */
#include "driver.h"

/* The simulated cards report none of these capabilities. */
CUresult cuMemPoolImportPointer(CUdeviceptr *address, CUmemoryPool pool, CUmemPoolPtrExportData *data) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuImportExternalMemory(CUexternalMemory *memory, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *description) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuMulticastCreate(CUmemGenericAllocationHandle *handle, const CUmulticastObjectProp *properties) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* The 32-bit interface from before CUDA 3.2 works only in a context of that age. */
CUresult cuMemAlloc(CUdeviceptr_v1 *address, unsigned size) { return CUDA_ERROR_INVALID_CONTEXT; }

CUresult cuMemAllocPitch(CUdeviceptr_v1 *address, unsigned *pitch, unsigned width, unsigned height,
                         unsigned element_size) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuMemFree(CUdeviceptr_v1 address) { return CUDA_ERROR_INVALID_CONTEXT; }

CUresult cuMemGetInfo(unsigned *free_bytes, unsigned *total_bytes) { return CUDA_ERROR_INVALID_CONTEXT; }

CUresult cuArrayCreate(CUarray *handle, const CUDA_ARRAY_DESCRIPTOR_v1 *description) {
    return CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuArray3DCreate(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR_v1 *description) {
    return CUDA_ERROR_INVALID_CONTEXT;
}
