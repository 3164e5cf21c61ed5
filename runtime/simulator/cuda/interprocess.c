/* Opening another process's allocation costs nothing: its owner pays. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "device_memory.h"

struct exported {
    pid_t process;
    int file;
    size_t offset;
};

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
    ENTER_CONTEXT(context);
    const struct allocation *block = allocation_containing(address);
    VALID(handle && block && (block->family == PLAIN || block->family == SMALL));
    struct allocation *pages = block->family == SMALL ? heap_page_of(block) : allocation_containing(address);
    struct exported exported = {getpid(), backing_share(&pages->backing), block->address - pages->address};
    REQUIRE(exported.file >= 0, CUDA_ERROR_OPERATING_SYSTEM);
    memset(handle, 0, sizeof *handle);
    memcpy(handle, &exported, sizeof exported);
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
    ENTER_CONTEXT(context);
    struct exported exported;
    memcpy(&exported, &handle, sizeof exported);
    VALID(address);
    REQUIRE(exported.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", exported.process, exported.file);
    int file = open(path, O_RDWR | O_CLOEXEC);
    VALID(file >= 0);
    struct backing backing;
    bool adopted = backing_adopt(&backing, file);
    close(file);
    VALID(adopted);
    struct allocation *pages =
        allocation_new(IMPORTED, context->device, backing.size, &context->objects, allocation_release);
    if (!pages) {
        backing_release(&backing);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    pages->backing = backing;
    *address = pages->address + exported.offset;
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
    return cuIpcOpenMemHandle_v2(address, handle, flags);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
    ENTER();
    struct allocation *pages = allocation_containing(address);
    VALID(pages && pages->family == IMPORTED);
    object_destroy(pages);
    return CUDA_SUCCESS;
}
