#include "management.h"

#include "budget.h"
#include "driver.h"
#include "feedback.h"
#include "pools.h"

#include <stdlib.h>
#include <string.h>

#define NO_INSTANCE 0xffffffffu
#define DETAILS_OF_COMPUTE 0
// Room for the driver's whole list, which covers the node.
#define MAX_ROWS 4096

static bool find_card(nvmlDevice_t device, struct card *card) {
    char uuid[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    return NVML(nvmlDeviceGetUUID, device, uuid, sizeof uuid) == NVML_SUCCESS && cards_describe(card, uuid);
}

nvmlReturn_t management_memory(nvmlReturn_t result, nvmlDevice_t device, nvmlMemory_t *memory) {
    struct card card;
    if (result != NVML_SUCCESS)
        return result;
    if (!find_card(device, &card))
        return NVML_ERROR_UNKNOWN;
    if (card.limit.memory <= memory->total) {
        pools_refresh();
        memory->total = card.limit.memory;
        memory->free = excess(memory->total, budget_used(&card));
        memory->used = memory->total - memory->free;
    }
    return result;
}

nvmlReturn_t management_memory_v2(nvmlReturn_t result, nvmlDevice_t device, nvmlMemory_v2_t *memory) {
    if (result != NVML_SUCCESS)
        return result;
    nvmlMemory_t view = {memory->total, memory->free, memory->used};
    result = management_memory(result, device, &view);
    *memory =
        (nvmlMemory_v2_t){memory->version, view.total, excess(view.total, view.free + view.used), view.free, view.used};
    return result;
}

// Any of NVML's lists of processes.
struct rows {
    char *data;
    unsigned count;
    size_t size, pid_offset;
};

#define ROWS_OF(type) ((struct rows){calloc(MAX_ROWS, sizeof(type)), MAX_ROWS, sizeof(type), offsetof(type, pid)})

// Depending on its version, the driver reports the node's PIDs or the caller's. Zero for a stranger.
static unsigned own_pid(unsigned pid, const struct feedback *feedback) {
    for (unsigned index = 0; index < feedback->process_count; index++)
        if (feedback->processes[index].host_pid == pid)
            return feedback->processes[index].pid;
    for (int slot = 0; slot < region_slot_count(); slot++)
        if ((unsigned)region->pids[slot] == pid)
            return pid;
    return 0;
}

static void keep_own(struct rows *rows) {
    struct feedback feedback;
    unsigned kept = 0;
    if (!feedback_read(&feedback))
        feedback.process_count = 0;
    region_reap();
    for (unsigned index = 0; index < rows->count; index++) {
        char *row = rows->data + index * rows->size;
        unsigned *pid = (void *)(row + rows->pid_offset);
        if ((*pid = own_pid(*pid, &feedback)))
            memmove(rows->data + kept++ * rows->size, row, rows->size);
    }
    rows->count = kept;
}

// Every version of a process row starts like the newest, so each gets as much of that as it has room for.
static void list_slots(struct rows *rows, const struct card *card) {
    rows->count = 0;
    region_reap();
    for (int slot = 0; slot < region_slot_count(); slot++) {
        nvmlProcessDetail_v1_t row = {region->pids[slot], card->account->held[slot], NO_INSTANCE, NO_INSTANCE, 0};
        if (row.pid && row.usedGpuMemory)
            memcpy(rows->data + rows->count++ * rows->size, &row, rows->size);
    }
}

// Turns the driver's answer into the container's, hands it over in NVML's manner, and frees it.
static nvmlReturn_t deliver(nvmlReturn_t result, struct rows rows, enum process_kind kind, nvmlDevice_t device,
                            unsigned *count, void *output) {
    struct card card;
    if (!rows.data)
        result = NVML_ERROR_MEMORY;
    else if (!count)
        result = NVML_ERROR_INVALID_ARGUMENT;
    else if (result == NVML_SUCCESS && !find_card(device, &card))
        result = NVML_ERROR_UNKNOWN;
    if (result == NVML_SUCCESS) {
        if (kind == COMPUTE_PROCESSES)
            list_slots(&rows, &card);
        else
            keep_own(&rows);
        if (rows.count && (!output || *count < rows.count))
            result = NVML_ERROR_INSUFFICIENT_SIZE;
        else if (rows.count)
            memcpy(output, rows.data, rows.count * rows.size);
        *count = rows.count;
    }
    free(rows.data);
    return result;
}

nvmlReturn_t management_list_v1(list_v1 *real, enum process_kind kind, nvmlDevice_t device, unsigned *count,
                                nvmlProcessInfo_v1_t *processes) {
    struct rows rows = ROWS_OF(nvmlProcessInfo_v1_t);
    nvmlReturn_t result = real(device, &rows.count, (void *)rows.data);
    return deliver(result, rows, kind, device, count, processes);
}

nvmlReturn_t management_list_v2(list_v2 *real, enum process_kind kind, nvmlDevice_t device, unsigned *count,
                                nvmlProcessInfo_v2_t *processes) {
    struct rows rows = ROWS_OF(nvmlProcessInfo_v2_t);
    nvmlReturn_t result = real(device, &rows.count, (void *)rows.data);
    return deliver(result, rows, kind, device, count, processes);
}

nvmlReturn_t management_details(nvmlDevice_t device, nvmlProcessDetailList_t *list) {
    if (!list)
        return NVML_ERROR_INVALID_ARGUMENT;
    struct rows rows = ROWS_OF(nvmlProcessDetail_v1_t);
    nvmlProcessDetailList_t all = {list->version, list->mode, rows.count, (void *)rows.data};
    nvmlReturn_t result = NVML(nvmlDeviceGetRunningProcessDetailList, device, &all);
    rows.count = all.numProcArrayEntries;
    enum process_kind kind = list->mode == DETAILS_OF_COMPUTE ? COMPUTE_PROCESSES : OTHER_PROCESSES;
    return deliver(result, rows, kind, device, &list->numProcArrayEntries, list->procArray);
}

// Callers size their buffer from a first call, and expect that call to say so or to find nothing.
static nvmlReturn_t deliver_samples(nvmlReturn_t result, struct rows rows, nvmlDevice_t device, unsigned *count,
                                    void *output) {
    result = deliver(result, rows, OTHER_PROCESSES, device, count, output);
    return result == NVML_SUCCESS && !*count ? NVML_ERROR_NOT_FOUND : result;
}

nvmlReturn_t management_samples(nvmlDevice_t device, nvmlProcessUtilizationSample_t *samples, unsigned *count,
                                unsigned long long since) {
    struct rows rows = ROWS_OF(nvmlProcessUtilizationSample_t);
    nvmlReturn_t result = NVML(nvmlDeviceGetProcessUtilization, device, (void *)rows.data, &rows.count, since);
    return deliver_samples(result, rows, device, count, samples);
}

nvmlReturn_t management_utilisation(nvmlDevice_t device, nvmlProcessesUtilizationInfo_t *list) {
    if (!list)
        return NVML_ERROR_INVALID_ARGUMENT;
    struct rows rows = ROWS_OF(nvmlProcessUtilizationInfo_v1_t);
    nvmlProcessesUtilizationInfo_t all = {list->version, rows.count, list->lastSeenTimeStamp, (void *)rows.data};
    nvmlReturn_t result = NVML(nvmlDeviceGetProcessesUtilizationInfo, device, &all);
    rows.count = all.processSamplesCount;
    return deliver_samples(result, rows, device, &list->processSamplesCount, list->procUtilArray);
}
