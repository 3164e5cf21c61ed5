#include "settings.h"

#include "environment.h"
#include "log.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_REGION "/tmp/hami-vgpu.region"

struct settings settings;

// Digits, then at most one of `units`, each worth 1024 times the one before.
static bool parse_number(const char *text, const char *units, uint64_t *number) {
    char *end;
    if (*text < '0' || *text > '9')
        return false;
    *number = strtoull(text, &end, 10);
    if (*end) {
        const char *unit = strchr(units, *end | ('a' - 'A'));
        if (!unit || end[1])
            return false;
        *number = bounded_product(*number, KIB << (10 * (unit - units)));
    }
    return *number < MAX_BYTES;
}

static bool parse_policy(const char *text, enum policy *policy) {
    const char *names[] = {[POLICY_DISABLE] = "disable", [POLICY_DEFAULT] = "default", [POLICY_FORCE] = "force"};
    for (*policy = POLICY_DISABLE; *policy <= POLICY_FORCE; ++*policy)
        if (strcasecmp(text, names[*policy]) == 0)
            return true;
    return false;
}

// Zero stands for no limit.
static void lower_limit(int index, uint64_t memory, uint64_t cores) {
    struct limit given = {memory ? memory : MAX_BYTES, cores ? MIN(cores, ALL_CORES) : ALL_CORES};
    settings.limits[index] = stricter(settings.limits[index], given);
}

static bool parse_card(const char *uuid, const char *memory_text, const char *cores_text) {
    uint64_t memory, cores;
    if (settings.card_count == MAX_CARDS || strlen(uuid) != UUID_TEXT - 1 || !parse_number(memory_text, "", &memory) ||
        !memory || !parse_number(cores_text, "", &cores))
        return false;
    memcpy(settings.uuids[settings.card_count], uuid, UUID_TEXT);
    lower_limit(settings.card_count++, memory, cores);
    return true;
}

static bool parse_line(const char *line, int number) {
    char key[16], first[64], second[32], third[32], surplus;
    if (number == 1)
        return strcmp(line, "version 1\n") == 0;
    int fields = sscanf(line, "%15s %63s %31s %31s %c", key, first, second, third, &surplus);
    if (!strchr(line, '\n')) // The file was cut short.
        return false;
    if (fields == 2 && strcmp(key, "policy") == 0)
        return parse_policy(first, &settings.policy);
    if (fields == 4 && strcmp(key, "card") == 0)
        return parse_card(first, second, third);
    return fields == 2 && strcmp(key, "priority") == 0; // The agent's concern.
}

static bool parse_file(FILE *file, const char *path) {
    char line[256];
    for (int number = 1; fgets(line, sizeof line, file); number++)
        if (!parse_line(line, number))
            return log_error("line %d of %s is malformed; recreate the pod", number, path);
    return settings.card_count || log_error("%s names no card; recreate the pod", path);
}

static void path_beside_library(char path[PATH_MAX], const char *name) {
    Dl_info library;
    dladdr(&settings, &library);
    const char *slash = strrchr(library.dli_fname, '/');
    snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - library.dli_fname) : 0, library.dli_fname, name);
}

static bool load_file(void) {
    char path[PATH_MAX];
    path_beside_library(path, "limits");
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || log_error("cannot read %s: %m; recreate the pod", path);
    settings.from_file = true;
    bool parsed = parse_file(file, path);
    fclose(file);
    return parsed;
}

// The indexed variable wins over the plain one, but both must be well formed.
static bool load_variable(const char *plain, int index, const char *units, const char *example, uint64_t *number) {
    char indexed[64];
    snprintf(indexed, sizeof indexed, "%s_%d", plain, index);
    const char *names[] = {plain, indexed};
    for (int form = 0; form < 2; form++) {
        const char *text = environment_get(names[form]);
        if (text && !parse_number(text, units, number))
            return log_error("%s=\"%s\" is malformed; give %s", names[form], text, example);
    }
    return true;
}

static bool load_environment(void) {
    for (int index = 0; index < MAX_CARDS; index++) {
        uint64_t memory = 0, cores = 0;
        if (!load_variable("CUDA_DEVICE_MEMORY_LIMIT", index, "kmg", "whole bytes, or a size like 512m or 4g",
                           &memory) ||
            !load_variable("CUDA_DEVICE_SM_LIMIT", index, "", "a whole percentage like 30", &cores))
            return false;
        lower_limit(index, memory, cores);
    }
    const char *text = environment_get("GPU_CORE_UTILIZATION_POLICY");
    enum policy policy = settings.policy;
    if (text && *text && !parse_policy(text, &policy))
        return log_error("GPU_CORE_UTILIZATION_POLICY=\"%s\" is malformed; give default, force or disable", text);
    settings.policy = settings.from_file ? MAX(settings.policy, policy) : policy;
    return true;
}

bool settings_load(void) {
    settings = (struct settings){.policy = POLICY_DEFAULT};
    for (int index = 0; index < MAX_CARDS; index++)
        settings.limits[index] = NO_LIMIT;
    if (!load_file())
        return false;
    if (settings.from_file) {
        path_beside_library(settings.region_path, "region");
        path_beside_library(settings.feedback_path, "feedback");
    } else {
        environment_inherit();
        const char *path = environment_get("CUDA_DEVICE_MEMORY_SHARED_CACHE");
        snprintf(settings.region_path, PATH_MAX, "%s", path && *path ? path : DEFAULT_REGION);
    }
    return load_environment();
}
