#include "environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_VARIABLES 64

static char *inherited[MAX_VARIABLES];
static int inherited_count;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_limit(const char *variable) {
    return starts_with(variable, "CUDA_DEVICE_MEMORY_LIMIT") || starts_with(variable, "CUDA_DEVICE_SM_LIMIT");
}

static FILE *open_process_file(int pid, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

static int parent_of(int pid) {
    int parent = 0;
    char line[256];
    FILE *status = open_process_file(pid, "status");
    if (!status)
        return 0;
    while (fgets(line, sizeof line, status) && sscanf(line, "PPid: %d", &parent) != 1) {
    }
    fclose(status);
    return parent;
}

static bool inherit_from(int pid) {
    FILE *variables = open_process_file(pid, "environ");
    if (!variables)
        return false;
    bool limited = false;
    char *variable = NULL;
    size_t capacity = 0;
    while (inherited_count < MAX_VARIABLES && getdelim(&variable, &capacity, '\0', variables) > 0)
        if (starts_with(variable, "CUDA_DEVICE_") || starts_with(variable, "GPU_CORE_")) {
            limited |= is_limit(variable);
            inherited[inherited_count++] = variable;
            variable = NULL;
        }
    free(variable);
    fclose(variables);
    while (!limited && inherited_count)
        free(inherited[--inherited_count]);
    return limited;
}

void environment_inherit(void) {
    for (char **variable = environ; variable && *variable; variable++)
        if (is_limit(*variable))
            return;
    // The process's own entry comes first: it still holds what clearenv() has removed.
    for (int pid = getpid(); pid > 0 && !inherit_from(pid);)
        pid = parent_of(pid);
}

const char *environment_get(const char *name) {
    for (int index = 0; index < inherited_count; index++)
        if (starts_with(inherited[index], name) && inherited[index][strlen(name)] == '=')
            return inherited[index] + strlen(name) + 1;
    return getenv(name);
}
