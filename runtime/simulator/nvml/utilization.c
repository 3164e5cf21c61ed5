/* How busy a card has been, in whole sample periods. The state may be mapped read-only, so a copy is advanced. As on
 * hardware, a card in MIG mode does not say. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "library.h"

#define COPY_ATTEMPTS 1000 /* a writer that was killed leaves the version odd */
#define CARD_SAMPLE_PERIODS 2

struct usage {
    unsigned slots;
    pid_t owners[MAX_SLOTS];
    uint64_t period; /* the one in progress */
    struct timeline timeline;
};

static struct usage *read_usage(const struct card *card) {
    struct usage *usage = malloc(sizeof *usage);
    if (!usage) return NULL;
    for (unsigned attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
        uint32_t version = card->state->timeline_version;
        usage->slots = node.state->slots_ever_used;
        memcpy(&usage->timeline, &card->state->timeline,
               offsetof(struct timeline, work) + usage->slots * sizeof(struct work));
        atomic_thread_fence(memory_order_acquire);
        if (version % 2 == 0 && version == atomic_load(&card->state->timeline_version)) break;
        sched_yield();
    }
    for (unsigned slot = 0; slot < usage->slots; slot++) {
        usage->owners[slot] = card->state->contexts[slot] ? slot_owner(slot) : -1;
        if (usage->owners[slot] < 0) usage->timeline.work[slot].submitted = 0;
    }
    uint64_t now = monotonic_now();
    if (usage->slots) timeline_advance(&usage->timeline, NULL, usage->slots, now);
    usage->period = now / SAMPLE_PERIOD;
    return usage;
}

static unsigned percent(uint64_t busy, uint64_t periods) {
    return (unsigned)((100 * busy + periods * SAMPLE_PERIOD / 2) / (periods * SAMPLE_PERIOD));
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t handle, nvmlUtilization_t *utilization) {
    FIND_CARD(card, handle, utilization);
    REQUIRE(!card->parent && !card->instance_count, NVML_ERROR_NOT_SUPPORTED);
    struct usage *usage = read_usage(card);
    REQUIRE(usage, NVML_ERROR_MEMORY);
    uint64_t busy = 0;
    for (unsigned slot = 0; slot < usage->slots; slot++)
        busy += busy_during(&usage->timeline.work[slot], usage->period - CARD_SAMPLE_PERIODS, usage->period);
    *utilization = (nvmlUtilization_t){.gpu = percent(busy, CARD_SAMPLE_PERIODS)};
    free(usage);
    return NVML_SUCCESS;
}

/* Time stamps are microseconds of the wall clock. */
static uint64_t wall_clock_offset(void) {
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    return (uint64_t)wall.tv_sec * SECOND + (uint64_t)wall.tv_nsec - monotonic_now();
}

/* One sample for each process that ran in the periods that ended after `last_seen`: its average over them. */
static unsigned sample_processes(const struct usage *usage, uint64_t last_seen,
                                 nvmlProcessUtilizationSample_t *samples) {
    uint64_t offset = wall_clock_offset(), oldest = usage->period - MIN(usage->period, SAMPLES_KEPT - 1);
    /* The margin absorbs the jitter of the offset, so that a sample's own stamp never yields that sample again. */
    uint64_t since = MAX(last_seen * MICROSECOND + MILLISECOND, offset) - offset;
    uint64_t first = MAX(since / SAMPLE_PERIOD, oldest);
    unsigned count = 0;
    for (unsigned slot = 0; slot < usage->slots; slot++) {
        uint64_t busy = busy_during(&usage->timeline.work[slot], first, usage->period);
        if (usage->owners[slot] > 0 && busy)
            samples[count++] = (nvmlProcessUtilizationSample_t){
                .pid = (unsigned)usage->owners[slot],
                .timeStamp = (usage->period * SAMPLE_PERIOD + offset) / MICROSECOND,
                .smUtil = percent(busy, usage->period - first),
            };
    }
    return count;
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t handle, nvmlProcessUtilizationSample_t *samples,
                                             unsigned *count, unsigned long long last_seen) {
    FIND_CARD(card, handle, count);
    REQUIRE(!card->parent && !card->instance_count, NVML_ERROR_NOT_SUPPORTED);
    struct usage *usage = read_usage(card);
    REQUIRE(usage, NVML_ERROR_MEMORY);
    nvmlProcessUtilizationSample_t found[MAX_SLOTS];
    unsigned capacity = samples ? *count : 0;
    *count = sample_processes(usage, last_seen, found);
    free(usage);
    REQUIRE(*count, NVML_ERROR_NOT_FOUND);
    REQUIRE(samples && *count <= capacity, NVML_ERROR_INSUFFICIENT_SIZE);
    memcpy(samples, found, *count * sizeof *found);
    return NVML_SUCCESS;
}

#if RECENT_DRIVER
nvmlReturn_t nvmlDeviceGetProcessesUtilizationInfo(nvmlDevice_t handle, nvmlProcessesUtilizationInfo_t *info) {
    REQUIRE(info, NVML_ERROR_INVALID_ARGUMENT);
    REQUIRE(info->version == nvmlProcessesUtilizationInfo_v1, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    nvmlProcessUtilizationSample_t found[MAX_SLOTS];
    nvmlReturn_t result = nvmlDeviceGetProcessUtilization(handle, info->procUtilArray ? found : NULL,
                                                          &info->processSamplesCount, info->lastSeenTimeStamp);
    for (unsigned index = 0; result == NVML_SUCCESS && index < info->processSamplesCount; index++)
        info->procUtilArray[index] = (nvmlProcessUtilizationInfo_v1_t){
            .timeStamp = found[index].timeStamp, .pid = found[index].pid, .smUtil = found[index].smUtil};
    return result;
}
#endif
