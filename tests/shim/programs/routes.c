// Prints, for each way of finding the allocator, what it says to a request that is over the limit.
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

#undef cuGetProcAddress
typedef CUresult allocator(CUdeviceptr *, size_t, CUstream);
CUresult cuGetProcAddress(const char *, void **, int, cuuint64_t);

static void try(const char *route, void *function) {
    CUdeviceptr pointer;
    printf("%s %d\n", route, function ? (int)((allocator *)function)(&pointer, 2ul << 30, NULL) : -1);
}

int main(void) {
    CUcontext context;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))
        return 1;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *found;
    try("linked", cuMemAlloc_v2);
    try("handle", dlsym(driver, "cuMemAlloc_v2"));
    try("unversioned-library", dlsym(dlopen("libcuda.so", RTLD_LAZY), "cuMemAlloc_v2"));
    try("default", dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    try("next", dlsym(RTLD_NEXT, "cuMemAlloc_v2"));
    try("program", dlsym(dlopen(NULL, RTLD_NOW), "cuMemAlloc_v2"));
    try("dlvsym", dlvsym(driver, "cuMemAlloc_v2", "libcuda.so.1"));
    try("per-thread", dlsym(driver, "cuMemAllocAsync_ptsz"));
    cuGetProcAddress("cuMemAlloc", &found, 11030, 0);
    try("resolver", found);
    cuGetProcAddress_v2("cuMemAllocAsync", &found, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL);
    try("resolver-v2-per-thread", found);
    for (int version = 11030; version <= 12000; version += 970) {
        __typeof__(&cuGetProcAddress_v2) resolver = dlsym(driver, "cuGetProcAddress_v2");
        resolver("cuGetProcAddress", (void **)&resolver, version, 0, NULL);
        resolver("cuMemAlloc", &found, version, 0, NULL);
        try(version < 12000 ? "resolved-resolver" : "resolved-resolver-v2", found);
    }
    return 0;
}
