#include <stdio.h>
#include <string.h>

#include "smi.h"

#define MAX_COLUMNS 64

static const struct column {
    const char *name, *alias, *unit;
} columns[FIELD_COUNT] = {
    [INDEX] = {"index"},
    [UUID] = {"uuid", "gpu_uuid"},
    [NAME] = {"name", "gpu_name"},
    [BUS_ID] = {"pci.bus_id", "gpu_bus_id"},
    [DRIVER_VERSION] = {"driver_version"},
    [COMPUTE_CAPABILITY] = {"compute_cap"},
    [MEMORY_TOTAL] = {"memory.total", .unit = "MiB"},
    [MEMORY_RESERVED] = {"memory.reserved", .unit = "MiB"},
    [MEMORY_USED] = {"memory.used", .unit = "MiB"},
    [MEMORY_FREE] = {"memory.free", .unit = "MiB"},
    [UTILIZATION] = {"utilization.gpu", .unit = "%"},
};

struct query {
    bool header, units;
    unsigned count;
    enum field fields[MAX_COLUMNS];
};

static enum field field_named(const char *name) {
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (strcmp(name, columns[field].name) == 0 || (columns[field].alias && strcmp(name, columns[field].alias) == 0))
            return field;
    fail(EXIT_BAD_ARGUMENT, "Field \"%s\" is not a valid field to query.\n\n", name);
}

static struct query parse(char *names, char *format) {
    struct query query = {.header = true, .units = true};
    bool csv = false;
    for (const char *option; (option = strsep(&format, ","));) {
        if (strcmp(option, "csv") == 0) csv = true;
        else if (strcmp(option, "noheader") == 0) query.header = false;
        else if (strcmp(option, "nounits") == 0) query.units = false;
        else fail(EXIT_BAD_ARGUMENT, "\"%s\" is not a format option. Use csv, noheader and nounits.\n", option);
    }
    if (!csv) fail(EXIT_BAD_ARGUMENT, "--query-gpu needs --format=csv.\n");
    for (const char *name; query.count < MAX_COLUMNS && (name = strsep(&names, ","));)
        query.fields[query.count++] = field_named(name);
    return query;
}

/* A null `gpu` prints the header. */
static void print_row(const struct query *query, const struct gpu *gpu) {
    for (unsigned index = 0; index < query->count; index++) {
        const struct column *column = &columns[query->fields[index]];
        printf("%s%s", index ? ", " : "", gpu ? gpu->fields[query->fields[index]] : column->name);
        if (column->unit && !gpu) printf(" [%s]", column->unit);
        if (column->unit && gpu && query->units && *gpu->fields[query->fields[index]] != '[')
            printf(" %s", column->unit);
    }
    putchar('\n');
}

void print_query(const struct report *report, char *names, char *format) {
    struct query query = parse(names, format);
    if (query.header) print_row(&query, NULL);
    for (unsigned index = 0; index < report->gpu_count; index++) print_row(&query, &report->gpus[index]);
}
