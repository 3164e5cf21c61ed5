/* The simulated nvidia-smi. Like NVIDIA's, it knows only what NVML tells it, through dlopen and dlsym. */
#pragma once

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#include <stdbool.h>

#define MAX_GPUS 16
#define MAX_INSTANCES 7
#define MAX_PROCESSES 512

enum exit_status {
    EXIT_BAD_ARGUMENT = 2,
    EXIT_NO_DEVICE = 6,
    EXIT_NO_DRIVER = 9,
    EXIT_NO_LIBRARY = 12,
    EXIT_GPU_LOST = 15,
    EXIT_OTHER = 255
};

enum field {
    INDEX,
    UUID,
    NAME,
    BUS_ID,
    DRIVER_VERSION,
    COMPUTE_CAPABILITY,
    MEMORY_TOTAL,
    MEMORY_RESERVED,
    MEMORY_USED,
    MEMORY_FREE,
    UTILIZATION,
    FIELD_COUNT
};

/* A value that NVML would not give stands in brackets, and takes no unit. */
typedef char field_values[FIELD_COUNT][NVML_DEVICE_UUID_V2_BUFFER_SIZE];

struct gpu {
    field_values fields;
    unsigned instance_count;
    field_values instances[MAX_INSTANCES]; /* an instance's name is its MIG profile */
    unsigned process_count;
    nvmlProcessInfo_v1_t processes[MAX_PROCESSES];
};

struct report {
    char driver_version[NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE];
    int cuda_version;
    unsigned gpu_count, lost_count, lost[MAX_GPUS];
    struct gpu gpus[MAX_GPUS];
};

/* NVIDIA's program prints its errors on standard output. */
_Noreturn void fail(enum exit_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

void read_report(struct report *report);
void print_table(const struct report *report);
void print_query(const struct report *report, char *names, char *format);
