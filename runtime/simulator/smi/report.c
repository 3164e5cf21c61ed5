#include <dlfcn.h>
#include <stdio.h>

#include "smi.h"

static void *library;

#define FUNCTION(name) ((__typeof__(&name))dlsym(library, #name))
#define CALL(name, ...) check(#name, FUNCTION(name)(__VA_ARGS__))
#define SET(gpu, field, ...) snprintf((gpu)->fields[field], sizeof(gpu)->fields[field], __VA_ARGS__)

static void check(const char *name, nvmlReturn_t result) {
    if (result != NVML_SUCCESS) fail(EXIT_OTHER, "%s failed: %s\n", name, FUNCTION(nvmlErrorString)(result));
}

static void start_nvml(void) {
    library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library) fail(EXIT_NO_LIBRARY, "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.\n");
    nvmlReturn_t result = FUNCTION(nvmlInit_v2)();
    if (result == NVML_ERROR_DRIVER_NOT_LOADED)
        fail(EXIT_NO_DRIVER, "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. "
                             "Make sure that the latest NVIDIA driver is installed and running.\n\n");
    if (result != NVML_SUCCESS) fail(EXIT_OTHER, "Failed to initialize NVML: %s\n", FUNCTION(nvmlErrorString)(result));
}

static void read_memory(nvmlDevice_t device, struct gpu *gpu) {
    nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
    if (FUNCTION(nvmlDeviceGetMemoryInfo_v2)) {
        CALL(nvmlDeviceGetMemoryInfo_v2, device, &memory);
    } else {
        nvmlMemory_t first_version = {0};
        CALL(nvmlDeviceGetMemoryInfo, device, &first_version);
        memory =
            (nvmlMemory_v2_t){.total = first_version.total, .used = first_version.used, .free = first_version.free};
    }
    SET(gpu, MEMORY_TOTAL, "%llu", memory.total >> 20);
    SET(gpu, MEMORY_RESERVED, "%llu", memory.reserved >> 20);
    SET(gpu, MEMORY_USED, "%llu", memory.used >> 20);
    SET(gpu, MEMORY_FREE, "%llu", memory.free >> 20);
}

static void read_gpu(unsigned index, struct gpu *gpu) {
    nvmlDevice_t device = NULL;
    nvmlPciInfo_t pci = {0};
    nvmlUtilization_t utilization = {0};
    int major = 0, minor = 0;
    gpu->process_count = MAX_PROCESSES;
    CALL(nvmlDeviceGetHandleByIndex_v2, index, &device);
    CALL(nvmlDeviceGetUUID, device, gpu->fields[UUID], sizeof gpu->fields[UUID]);
    CALL(nvmlDeviceGetName, device, gpu->fields[NAME], sizeof gpu->fields[NAME]);
    CALL(nvmlDeviceGetPciInfo_v3, device, &pci);
    CALL(nvmlDeviceGetUtilizationRates, device, &utilization);
    CALL(nvmlDeviceGetCudaComputeCapability, device, &major, &minor);
    CALL(nvmlDeviceGetComputeRunningProcesses, device, &gpu->process_count, gpu->processes);
    SET(gpu, INDEX, "%u", index);
    SET(gpu, BUS_ID, "%s", pci.busId);
    SET(gpu, UTILIZATION, "%u", utilization.gpu);
    SET(gpu, COMPUTE_CAPABILITY, "%d.%d", major, minor);
    read_memory(device, gpu);
}

void read_report(struct report *report) {
    start_nvml();
    CALL(nvmlSystemGetDriverVersion, report->driver_version, sizeof report->driver_version);
    CALL(nvmlSystemGetCudaDriverVersion_v2, &report->cuda_version);
    CALL(nvmlDeviceGetCount_v2, &report->gpu_count);
    if (report->gpu_count > MAX_GPUS) report->gpu_count = MAX_GPUS;
    for (unsigned index = 0; index < report->gpu_count; index++) {
        read_gpu(index, &report->gpus[index]);
        SET(&report->gpus[index], DRIVER_VERSION, "%s", report->driver_version);
    }
}
