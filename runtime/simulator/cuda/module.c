/* Modules and libraries. PTX is only searched, for kernels' names and for the sizes of global byte arrays. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "work.h"

#define TIMED_KERNEL_PREFIX "spin"

struct module {
    struct object object;
    struct device *device;
    size_t memory;
    char *ptx; /* null for a binary image, in which any name is found */
    struct object_list functions;
};

struct function {
    struct object object;
    bool timed;
};

static void release_module(void *object) {
    struct module *module = object;
    object_destroy_all(&module->functions);
    device_refund(module->device, module->memory);
    free(module->ptx);
}

static size_t global_bytes(const char *ptx) {
    size_t total = 0;
    for (const char *line = ptx; (line = strstr(line, ".global ")); line++) {
        size_t bytes;
        if (sscanf(line, ".global %*[^[;(\n][%zu];", &bytes) == 1) total += bytes;
    }
    return round_up(total, PAGE);
}

static bool has_kernel(const char *ptx, const char *name) {
    for (const char *entry = ptx; (entry = strstr(entry, ".entry ")); entry++) {
        const char *found = entry + strlen(".entry ");
        if (strcspn(found, "( \n") == strlen(name) && strncmp(found, name, strlen(name)) == 0) return true;
    }
    return false;
}

static bool is_binary(const char *image) {
    static const char *const magics[] = {"\177ELF", "\x50\xed\x55\xba",
                                         "\xb1\x43\x62\x46"}; /* cubin, fatbin, its wrapper */
    for (size_t index = 0; index < sizeof magics / sizeof *magics; index++)
        if (strncmp(image, magics[index], strlen(magics[index])) == 0) return true;
    return false;
}

/* A library belongs to no context, and is loaded lazily: here that means free. */
static CUresult load(void *handle, const char *image, struct context *context) {
    VALID(handle && image);
    bool binary = is_binary(image);
    REQUIRE(binary || strstr(image, ".version"), CUDA_ERROR_INVALID_IMAGE);
    struct device *device = context ? context->device : NULL;
    size_t memory = binary ? 0 : global_bytes(image);
    TRY(device_charge(device, memory));
    struct module *module = object_new(MODULE, sizeof *module, context ? &context->objects : NULL, release_module);
    module->device = device;
    module->memory = memory;
    module->ptx = binary ? NULL : strcpy(allocate_zeroed(strlen(image) + 1), image);
    *(void **)handle = module;
    return CUDA_SUCCESS;
}

static CUresult load_file(void *handle, const char *path, struct context *context) {
    VALID(path);
    FILE *file = fopen(path, "re");
    REQUIRE(file, CUDA_ERROR_FILE_NOT_FOUND);
    char *image = NULL;
    size_t capacity = 0;
    CUresult result =
        getdelim(&image, &capacity, '\0', file) > 0 ? load(handle, image, context) : CUDA_ERROR_INVALID_IMAGE;
    free(image);
    fclose(file);
    return result;
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
    ENTER_CONTEXT(context);
    return load(handle, image, context->memory_owner);
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count, CUjit_option *options, void **values) {
    return cuModuleLoadData(handle, image);
}

CUresult cuModuleLoadFatBinary(CUmodule *handle, const void *image) { return cuModuleLoadData(handle, image); }

CUresult cuModuleLoad(CUmodule *handle, const char *path) {
    ENTER_CONTEXT(context);
    return load_file(handle, path, context->memory_owner);
}

CUresult cuModuleUnload(CUmodule handle) {
    ENTER();
    FIND(module, module, MODULE, handle, CUDA_ERROR_INVALID_HANDLE);
    object_destroy(module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *handle, CUmodule module_handle, const char *name) {
    ENTER();
    VALID(handle && name);
    FIND(module, module, MODULE, module_handle, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(!module->ptx || has_kernel(module->ptx, name), CUDA_ERROR_NOT_FOUND);
    struct function *function = object_new(FUNCTION, sizeof *function, &module->functions, NULL);
    function->timed = strncmp(name, TIMED_KERNEL_PREFIX, strlen(TIMED_KERNEL_PREFIX)) == 0;
    *handle = (CUfunction)function;
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *handle, const void *image, CUjit_option *jit_options, void **jit_values,
                           unsigned jit_count, CUlibraryOption *options, void **values, unsigned count) {
    ENTER();
    return load(handle, image, NULL);
}

CUresult cuLibraryLoadFromFile(CUlibrary *handle, const char *path, CUjit_option *jit_options, void **jit_values,
                               unsigned jit_count, CUlibraryOption *options, void **values, unsigned count) {
    ENTER();
    return load_file(handle, path, NULL);
}

CUresult cuLibraryUnload(CUlibrary handle) { return cuModuleUnload((CUmodule)handle); }

CUresult cuLibraryGetKernel(CUkernel *handle, CUlibrary library, const char *name) {
    return cuModuleGetFunction((CUfunction *)handle, (CUmodule)library, name);
}

CUresult cuKernelGetFunction(CUfunction *handle, CUkernel kernel) {
    ENTER();
    VALID(handle);
    *handle = object_of(kernel, FUNCTION);
    return *handle ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static const void *first_parameter(void **parameters, void **extra) {
    if (parameters) return parameters[0];
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) return extra[1];
    return NULL;
}

CUresult kernel_duration(CUfunction handle, void **parameters, void **extra, uint64_t *duration) {
    FIND(function, function, FUNCTION, handle, CUDA_ERROR_INVALID_HANDLE);
    *duration = 0;
    if (!function->timed) return CUDA_SUCCESS;
    const void *nanoseconds = first_parameter(parameters, extra);
    VALID(nanoseconds);
    memcpy(duration, nanoseconds, sizeof *duration);
    return CUDA_SUCCESS;
}
