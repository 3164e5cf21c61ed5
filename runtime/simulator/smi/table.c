#include <stdio.h>

#include "smi.h"

#define RULE "+-----------------------------------------------------------------------------------------+\n"
#define COLUMN_RULE "+-----------------------------------------+------------------------+----------------------+\n"

static void print_usage(const char *label, const field_values fields) {
    char memory[256] = "N/A", busy[128] = "N/A";
    if (*fields[MEMORY_TOTAL] != '[')
        snprintf(memory, sizeof memory, "%sMiB / %6sMiB", fields[MEMORY_USED], fields[MEMORY_TOTAL]);
    if (*fields[UTILIZATION] != '[') snprintf(busy, sizeof busy, "%s%%", fields[UTILIZATION]);
    printf("| %-39s | %22s | %20s |\n", label, memory, busy);
}

static void print_gpus(const struct report *report) {
    printf(RULE "| NVIDIA-SMI (simulated)            Driver Version: %-14s CUDA Version: %d.%-5d |\n" COLUMN_RULE,
           report->driver_version, report->cuda_version / 1000, report->cuda_version % 1000 / 10);
    printf("| GPU  %-34s | %-22s | %20s |\n", "Name", "Bus-Id", "");
    printf("| %-39s | %22s | %20s |\n" COLUMN_RULE, "", "Memory-Usage", "GPU-Util");
    for (const struct gpu *gpu = report->gpus; gpu < report->gpus + report->gpu_count; gpu++) {
        printf("| %3s  %-34s | %-22s | %20s |\n", gpu->fields[INDEX], gpu->fields[NAME], gpu->fields[BUS_ID], "");
        print_usage("", gpu->fields);
        for (const field_values *mig = gpu->instances; mig < gpu->instances + gpu->instance_count; mig++) {
            char label[128];
            snprintf(label, sizeof label, "     MIG %s", (*mig)[NAME]);
            print_usage(label, *mig);
        }
        printf(COLUMN_RULE);
    }
}

static void print_process(const struct gpu *gpu, const nvmlProcessInfo_v1_t *process) {
    char path[32], name[52] = "";
    snprintf(path, sizeof path, "/proc/%u/cmdline", process->pid);
    FILE *command = fopen(path, "r");
    if (command) {
        name[fread(name, 1, sizeof name - 1, command)] = '\0';
        fclose(command);
    }
    printf("| %4s %10u %6s   %-51s %7lluMiB |\n", gpu->fields[INDEX], process->pid, "C", name,
           process->usedGpuMemory >> 20);
}

static void print_processes(const struct report *report) {
    printf("\n" RULE "| %-87s |\n", "Processes:");
    printf("| %4s %10s %6s   %-51s %10s |\n" RULE, "GPU", "PID", "Type", "Process name", "GPU Memory");
    unsigned printed = 0;
    for (const struct gpu *gpu = report->gpus; gpu < report->gpus + report->gpu_count; gpu++)
        for (unsigned index = 0; index < gpu->process_count; index++, printed++)
            print_process(gpu, &gpu->processes[index]);
    if (!printed) printf("| %-87s |\n", " No running processes found");
    printf(RULE);
}

void print_table(const struct report *report) {
    print_gpus(report);
    print_processes(report);
}
