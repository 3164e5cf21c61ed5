/* Xid events. Each set keeps its own place in the machine's log of them, which it only reads. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "library.h"

#define POLL_PERIOD (50 * MILLISECOND)
#define SUPPORTED_EVENTS \
    (nvmlEventTypeXidCriticalError | nvmlEventTypeSingleBitEccError | nvmlEventTypeDoubleBitEccError)

struct nvmlEventSet_st {
    off_t next;
    struct watch {
        nvmlDevice_t handle;
        off_t since;
    } watches[MAX_CARDS]; /* by minor */
};

static off_t log_end(void) { return lseek(node.xid_log, 0, SEEK_END); }

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set) {
    REQUIRE(initialized(), NVML_ERROR_UNINITIALIZED);
    REQUIRE(set, NVML_ERROR_INVALID_ARGUMENT);
    *set = calloc(1, sizeof **set);
    REQUIRE(*set, NVML_ERROR_MEMORY);
    (*set)->next = log_end();
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) {
    REQUIRE(initialized(), NVML_ERROR_UNINITIALIZED);
    free(set);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSupportedEventTypes(nvmlDevice_t handle, unsigned long long *types) {
    FIND_WHOLE_CARD(card, handle, types);
    *types = SUPPORTED_EVENTS;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t handle, unsigned long long types, nvmlEventSet_t set) {
    FIND_WHOLE_CARD(card, handle, set);
    REQUIRE(!(types & ~SUPPORTED_EVENTS), NVML_ERROR_NOT_SUPPORTED);
    struct watch *watch = &set->watches[card->minor];
    if ((types & nvmlEventTypeXidCriticalError) && !watch->handle) *watch = (struct watch){handle, log_end()};
    return NVML_SUCCESS;
}

static bool take_event(nvmlEventSet_t set, nvmlEventData_t *event) {
    for (struct xid_record record; pread(node.xid_log, &record, sizeof record, set->next) == sizeof record;) {
        set->next += sizeof record;
        const struct watch *watch = &set->watches[record.minor % MAX_CARDS];
        if (!watch->handle || set->next <= watch->since) continue;
        *event = (nvmlEventData_t){watch->handle, nvmlEventTypeXidCriticalError, record.code, record.instance_id,
                                   record.instance_id == NO_INSTANCE ? NO_INSTANCE : 0};
        return true;
    }
    return false;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t *event, unsigned timeout_ms) {
    REQUIRE(initialized(), NVML_ERROR_UNINITIALIZED);
    REQUIRE(set && event, NVML_ERROR_INVALID_ARGUMENT);
    uint64_t deadline = monotonic_now() + timeout_ms * MILLISECOND;
    while (!take_event(set, event)) {
        uint64_t now = monotonic_now();
        REQUIRE(now < deadline, NVML_ERROR_TIMEOUT);
        usleep((useconds_t)(MIN(deadline - now, POLL_PERIOD) / MICROSECOND));
    }
    return NVML_SUCCESS;
}
