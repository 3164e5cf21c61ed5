#include "lookup.h"

#include <string.h>

static bool is_better(const struct entry_point *entry, const struct entry_point *best) {
    return !best || (entry->per_thread != best->per_thread ? entry->per_thread : entry->since > best->since);
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status) {
    VALID(name && function && flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM && version <= driver_cuda_version);
    bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, exists = false;
    const struct entry_point *best = NULL;
    for (const struct entry_point *entry = entry_points; entry->name; entry++) {
        if (strcmp(entry->name, name) != 0) continue;
        exists = true;
        if (entry->since <= version && (per_thread || !entry->per_thread) && is_better(entry, best)) best = entry;
    }
    *function = best ? best->function : NULL;
    if (!status) return CUDA_SUCCESS;
    if (*function) *status = CU_GET_PROC_ADDRESS_SUCCESS;
    else *status = exists && !best ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags) {
    TRY(cuGetProcAddress_v2(name, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

/* The tables are private to NVIDIA, which is why libcudart does not run here. */
CUresult cuGetExportTable(const void **table, const CUuuid *id) { return CUDA_ERROR_NOT_SUPPORTED; }

static const struct error_text *text_of(CUresult error) {
    const struct error_text *text = error_texts;
    while (text->name && text->error != error) text++;
    return text;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    VALID(name);
    *name = text_of(error)->name;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **description) {
    VALID(description);
    *description = error == CUDA_SUCCESS ? "no error" : text_of(error)->description;
    return *description ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
