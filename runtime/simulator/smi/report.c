#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "smi.h"

static void *library;

#define FUNCTION(name) ((__typeof__(&name))dlsym(library, #name))
#define CALL(name, ...) check(#name, FUNCTION(name)(__VA_ARGS__))
#define SET(field, ...) snprintf(fields[field], sizeof fields[field], __VA_ARGS__)

static void check(const char *name, nvmlReturn_t result) {
    if (result != NVML_SUCCESS) fail(EXIT_OTHER, "%s failed: %s\n", name, FUNCTION(nvmlErrorString)(result));
}

static void start_nvml(void) {
    library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library) fail(EXIT_NO_LIBRARY, "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.\n");
    nvmlReturn_t result = FUNCTION(nvmlInit_v2)();
    if (result == NVML_ERROR_DRIVER_NOT_LOADED)
        fail(EXIT_NO_DRIVER, "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. Make sure "
                             "that the latest NVIDIA driver is installed and running.\n\n");
    if (result != NVML_SUCCESS) fail(EXIT_OTHER, "Failed to initialize NVML: %s\n", FUNCTION(nvmlErrorString)(result));
}

static void set_number(field_values fields, enum field field, nvmlReturn_t result, unsigned long long value) {
    if (result == NVML_ERROR_NOT_SUPPORTED) SET(field, "[N/A]");
    else if (result != NVML_SUCCESS) SET(field, "[%s]", FUNCTION(nvmlErrorString)(result));
    else SET(field, "%llu", value);
}

static void read_memory(nvmlDevice_t device, field_values fields) {
    nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
    nvmlMemory_t first_version = {0};
    nvmlReturn_t result;
    if (FUNCTION(nvmlDeviceGetMemoryInfo_v2)) {
        result = FUNCTION(nvmlDeviceGetMemoryInfo_v2)(device, &memory);
    } else {
        result = FUNCTION(nvmlDeviceGetMemoryInfo)(device, &first_version);
        memory =
            (nvmlMemory_v2_t){.total = first_version.total, .used = first_version.used, .free = first_version.free};
    }
    set_number(fields, MEMORY_TOTAL, result, memory.total >> 20);
    set_number(fields, MEMORY_RESERVED, result, memory.reserved >> 20);
    set_number(fields, MEMORY_USED, result, memory.used >> 20);
    set_number(fields, MEMORY_FREE, result, memory.free >> 20);
}

/* What cards and MIG instances both have. */
static void read_device(nvmlDevice_t device, unsigned index, field_values fields) {
    SET(INDEX, "%u", index);
    CALL(nvmlDeviceGetUUID, device, fields[UUID], sizeof fields[UUID]);
    CALL(nvmlDeviceGetName, device, fields[NAME], sizeof fields[NAME]);
    read_memory(device, fields);
    nvmlUtilization_t utilization = {0};
    nvmlReturn_t result = FUNCTION(nvmlDeviceGetUtilizationRates)(device, &utilization);
    set_number(fields, UTILIZATION, result, utilization.gpu);
}

static void read_instances(nvmlDevice_t device, struct gpu *gpu) {
    for (unsigned index = 0; index < MAX_INSTANCES; index++) {
        nvmlDevice_t instance = NULL;
        if (FUNCTION(nvmlDeviceGetMigDeviceHandleByIndex)(device, index, &instance) != NVML_SUCCESS) continue;
        field_values *fields = &gpu->instances[gpu->instance_count++];
        read_device(instance, index, *fields);
        const char *space = strrchr((*fields)[NAME], ' ');
        if (space) memmove((*fields)[NAME], space + 1, strlen(space));
    }
}

static void read_gpu(nvmlDevice_t device, unsigned index, const char *driver_version, struct gpu *gpu) {
    nvmlPciInfo_t pci = {0};
    int major = 0, minor = 0;
    gpu->process_count = MAX_PROCESSES;
    read_device(device, index, gpu->fields);
    read_instances(device, gpu);
    CALL(nvmlDeviceGetPciInfo_v3, device, &pci);
    CALL(nvmlDeviceGetCudaComputeCapability, device, &major, &minor);
    CALL(nvmlDeviceGetComputeRunningProcesses, device, &gpu->process_count, gpu->processes);
    snprintf(gpu->fields[BUS_ID], sizeof *gpu->fields, "%s", pci.busId);
    snprintf(gpu->fields[COMPUTE_CAPABILITY], sizeof *gpu->fields, "%d.%d", major, minor);
    snprintf(gpu->fields[DRIVER_VERSION], sizeof *gpu->fields, "%s", driver_version);
}

void read_report(struct report *report) {
    unsigned count = 0;
    start_nvml();
    CALL(nvmlSystemGetDriverVersion, report->driver_version, sizeof report->driver_version);
    CALL(nvmlSystemGetCudaDriverVersion_v2, &report->cuda_version);
    CALL(nvmlDeviceGetCount_v2, &count);
    for (unsigned index = 0; index < count && index < MAX_GPUS; index++) {
        nvmlDevice_t device = NULL;
        nvmlReturn_t result = FUNCTION(nvmlDeviceGetHandleByIndex_v2)(index, &device);
        if (result == NVML_ERROR_GPU_IS_LOST) {
            report->lost[report->lost_count++] = index;
            continue;
        }
        check("nvmlDeviceGetHandleByIndex_v2", result);
        read_gpu(device, index, report->driver_version, &report->gpus[report->gpu_count++]);
    }
}
