/* Who holds memory on a card. Processes outside the reader's PID namespace are left out. */
#include "library.h"

enum process_kind { COMPUTE, GRAPHICS, MPS };

static void add_processes(const struct card *card, nvmlProcessInfo_v2_t found[static MAX_SLOTS], unsigned *count) {
    for (unsigned slot = 0; slot < node.state->slots_ever_used && *count < MAX_SLOTS; slot++) {
        pid_t pid = card->state->contexts[slot] ? slot_owner(slot) : -1;
        if (pid > 0)
            found[(*count)++] = (nvmlProcessInfo_v2_t){(unsigned)pid, card->state->memory[slot], card->instance_id,
                                                       card->parent ? 0 : NO_INSTANCE};
    }
    for (unsigned position = 0; card_instance(card, position); position++)
        add_processes(card_instance(card, position), found, count);
}

/* Fills `found`, and replaces the caller's capacity in `count` by the number of processes. */
static nvmlReturn_t list(nvmlDevice_t handle, enum process_kind kind, unsigned *count, bool has_output,
                         nvmlProcessInfo_v2_t found[static MAX_SLOTS]) {
    FIND_CARD(card, handle, count && (has_output || *count == 0));
    unsigned capacity = *count;
    *count = 0;
    if (kind == COMPUTE) add_processes(card, found, count);
    return *count > capacity ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

#define PROCESS_LIST(name, kind, entry, ...) \
    nvmlReturn_t name(nvmlDevice_t handle, unsigned *count, entry *infos) { \
        nvmlProcessInfo_v2_t found[MAX_SLOTS]; \
        nvmlReturn_t result = list(handle, kind, count, infos != NULL, found); \
        for (unsigned index = 0; result == NVML_SUCCESS && index < *count; index++) infos[index] = __VA_ARGS__; \
        return result; \
    }
#define PROCESS_LIST_V1(name, kind) \
    PROCESS_LIST(name, kind, nvmlProcessInfo_v1_t, (nvmlProcessInfo_v1_t){found[index].pid, found[index].usedGpuMemory})
#define PROCESS_LIST_V2(name, kind) PROCESS_LIST(name, kind, nvmlProcessInfo_v2_t, found[index])

PROCESS_LIST_V1(nvmlDeviceGetComputeRunningProcesses, COMPUTE)
PROCESS_LIST_V1(nvmlDeviceGetGraphicsRunningProcesses, GRAPHICS)

#if RECENT_DRIVER
PROCESS_LIST_V1(nvmlDeviceGetMPSComputeRunningProcesses, MPS)
PROCESS_LIST_V2(nvmlDeviceGetComputeRunningProcesses_v2, COMPUTE)
PROCESS_LIST_V2(nvmlDeviceGetComputeRunningProcesses_v3, COMPUTE)
PROCESS_LIST_V2(nvmlDeviceGetGraphicsRunningProcesses_v2, GRAPHICS)
PROCESS_LIST_V2(nvmlDeviceGetGraphicsRunningProcesses_v3, GRAPHICS)
PROCESS_LIST_V2(nvmlDeviceGetMPSComputeRunningProcesses_v2, MPS)
PROCESS_LIST_V2(nvmlDeviceGetMPSComputeRunningProcesses_v3, MPS)

nvmlReturn_t nvmlDeviceGetRunningProcessDetailList(nvmlDevice_t handle, nvmlProcessDetailList_t *details) {
    REQUIRE(details, NVML_ERROR_INVALID_ARGUMENT);
    REQUIRE(details->version == nvmlProcessDetailList_v1, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    REQUIRE(details->mode <= MPS, NVML_ERROR_INVALID_ARGUMENT);
    nvmlProcessInfo_v2_t found[MAX_SLOTS];
    nvmlReturn_t result = list(handle, details->mode, &details->numProcArrayEntries, details->procArray != NULL, found);
    for (unsigned index = 0; result == NVML_SUCCESS && index < details->numProcArrayEntries; index++)
        details->procArray[index] =
            (nvmlProcessDetail_v1_t){found[index].pid, found[index].usedGpuMemory, found[index].gpuInstanceId,
                                     found[index].computeInstanceId, 0};
    return result;
}
#endif
