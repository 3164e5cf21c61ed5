#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "smi.h"

#define USAGE \
    "The simulated nvidia-smi takes [-i INDEX|UUID] and -L or --query-gpu=FIELDS --format=csv[,noheader][,nounits].\n"

void fail(enum exit_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    exit(status);
}

static void keep_only(struct report *report, const char *id) {
    unsigned kept = 0;
    for (const struct gpu *gpu = report->gpus; gpu < report->gpus + report->gpu_count; gpu++)
        if (strcmp(id, gpu->fields[INDEX]) == 0 || strcmp(id, gpu->fields[UUID]) == 0) report->gpus[kept++] = *gpu;
    report->gpu_count = kept;
}

static void print_list(const struct report *report) {
    for (const struct gpu *gpu = report->gpus; gpu < report->gpus + report->gpu_count; gpu++) {
        printf("GPU %s: %s (UUID: %s)\n", gpu->fields[INDEX], gpu->fields[NAME], gpu->fields[UUID]);
        for (const field_values *mig = gpu->instances; mig < gpu->instances + gpu->instance_count; mig++)
            printf("  MIG %-11s Device %2s: (UUID: %s)\n", (*mig)[NAME], (*mig)[INDEX], (*mig)[UUID]);
    }
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"list-gpus", no_argument, NULL, 'L'},
        {"id", required_argument, NULL, 'i'},
        {"query-gpu", required_argument, NULL, 'Q'},
        {"format", required_argument, NULL, 'F'},
        {0},
    };
    bool list = false;
    const char *id = NULL;
    char *query = NULL, *format = NULL;
    for (int option; (option = getopt_long(argc, argv, "Li:", options, NULL)) != -1;) {
        switch (option) {
        case 'L': list = true; break;
        case 'i': id = optarg; break;
        case 'Q': query = optarg; break;
        case 'F': format = optarg; break;
        default: fail(EXIT_BAD_ARGUMENT, USAGE);
        }
    }
    if (optind < argc) fail(EXIT_BAD_ARGUMENT, USAGE);

    static struct report report;
    read_report(&report);
    if (id) keep_only(&report, id);
    if (id && report.gpu_count) report.lost_count = 0;
    for (unsigned index = 0; index < report.lost_count; index++)
        printf("Unable to determine the device handle for GPU%u: GPU is lost.\n", report.lost[index]);
    if (!report.gpu_count) fail(report.lost_count ? EXIT_GPU_LOST : EXIT_NO_DEVICE, "No devices were found\n");
    if (list) print_list(&report);
    else if (query) print_query(&report, query, format);
    else print_table(&report);
    return report.lost_count ? EXIT_GPU_LOST : EXIT_SUCCESS;
}
