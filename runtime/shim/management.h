// NVML as the container sees it: its limit, its use, and only its own processes, under the PIDs that it knows.
#pragma once

#include "base.h"

#include <stddef.h>

nvmlReturn_t management_memory(nvmlReturn_t result, nvmlDevice_t device, nvmlMemory_t *memory);
nvmlReturn_t management_memory_v2(nvmlReturn_t result, nvmlDevice_t device, nvmlMemory_v2_t *memory);

typedef nvmlReturn_t list_v1(nvmlDevice_t, unsigned *, nvmlProcessInfo_v1_t *);
typedef nvmlReturn_t list_v2(nvmlDevice_t, unsigned *, nvmlProcessInfo_v2_t *);

// Compute processes come from the region, which knows them with no agent and no host PIDs. Other lists are filtered.
enum process_kind { COMPUTE_PROCESSES, OTHER_PROCESSES };

nvmlReturn_t management_list_v1(list_v1 *real, enum process_kind kind, nvmlDevice_t device, unsigned *count,
                                nvmlProcessInfo_v1_t *processes);
nvmlReturn_t management_list_v2(list_v2 *real, enum process_kind kind, nvmlDevice_t device, unsigned *count,
                                nvmlProcessInfo_v2_t *processes);
nvmlReturn_t management_details(nvmlDevice_t device, nvmlProcessDetailList_t *list);
nvmlReturn_t management_samples(nvmlDevice_t device, nvmlProcessUtilizationSample_t *samples, unsigned *count,
                                unsigned long long since);
nvmlReturn_t management_utilisation(nvmlDevice_t device, nvmlProcessesUtilizationInfo_t *list);
