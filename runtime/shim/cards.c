#include "cards.h"

#include "driver.h"
#include "log.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

struct card cards[MAX_CARDS];
int card_count;

static int find_grant(const char *uuid) {
    for (int grant = 0; grant < settings.card_count; grant++)
        if (strcasecmp(settings.uuids[grant], uuid) == 0)
            return grant;
    return -1;
}

// The variables count cards as NVML does, which CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER do not change.
static struct limit limit_from_environment(const char *uuid) {
    struct limit limit = settings_strictest();
    bool all_alike = true;
    for (int index = 0; index < MAX_CARDS; index++)
        all_alike &= settings.limits[index].memory == limit.memory && settings.limits[index].cores == limit.cores;
    if (all_alike || NVML(nvmlInit_v2) != NVML_SUCCESS)
        return limit;
    nvmlDevice_t device = NULL;
    unsigned index = MAX_CARDS;
    if (NVML(nvmlDeviceGetHandleByUUID, uuid, &device) == NVML_SUCCESS &&
        NVML(nvmlDeviceGetIndex, device, &index) == NVML_SUCCESS && index < MAX_CARDS)
        limit = settings.limits[index];
    NVML(nvmlShutdown);
    return limit;
}

static struct limit limit_of_running_processes(const struct account *account) {
    struct limit limit = NO_LIMIT;
    region_reap();
    for (int slot = 0; slot < region_slot_count(); slot++) {
        struct limit theirs = {account->memory_limits[slot], account->core_limits[slot]};
        if (theirs.memory && theirs.cores)
            limit = stricter(limit, theirs);
    }
    return limit;
}

bool cards_describe(struct card *card, const char *uuid) {
    *card = (struct card){.grant = find_grant(uuid), .account = region_account(uuid)};
    snprintf(card->uuid, sizeof card->uuid, "%s", uuid);
    if (!card->account)
        return false;
    if (!settings.from_file)
        card->limit = stricter(limit_from_environment(uuid), limit_of_running_processes(card->account));
    else // A privileged container also sees cards that it was not granted.
        card->limit = card->grant < 0 ? (struct limit){0, ALL_CORES} : settings.limits[card->grant];
    return true;
}

static void format_uuid(const CUuuid *uuid, char text[UUID_TEXT]) {
    text += sprintf(text, "GPU");
    for (int index = 0; index < 16; index++) {
        bool starts_group = index == 0 || index == 4 || index == 6 || index == 8 || index == 10;
        text += sprintf(text, starts_group ? "-%02x" : "%02x", (unsigned char)uuid->bytes[index]);
    }
}

static bool discover(struct card *card, CUdevice device) {
    CUuuid uuid;
    char text[UUID_TEXT];
    size_t physical = 0;
    if (CUDA(cuDeviceGetUuid, &uuid, device) || CUDA(cuDeviceTotalMem_v2, &physical, device))
        return log_error("the driver does not describe CUDA device %d; check the node with nvidia-smi", device);
    format_uuid(&uuid, text);
    if (!cards_describe(card, text))
        return false;
    card->device = device;
    card->account->memory_limits[region_slot] = card->limit.memory;
    card->account->core_limits[region_slot] = card->limit.cores;
    if (card->limit.memory >= physical) // The driver's own answers are then the right ones.
        card->limit.memory = MAX_BYTES;
    return true;
}

bool cards_discover(int device_count) {
    if (device_count > MAX_CARDS)
        return log_error("%d cards are visible, and at most %d can be limited; set CUDA_VISIBLE_DEVICES", device_count,
                         MAX_CARDS);
    for (card_count = 0; card_count < device_count; card_count++)
        if (!discover(&cards[card_count], card_count))
            return false;
    return true;
}

struct card *card_of_device(CUdevice device) {
    return device >= 0 && device < card_count ? &cards[device] : NULL;
}

struct card *card_of_location(const CUmemLocation *location) {
    return location && location->type == CU_MEM_LOCATION_TYPE_DEVICE ? card_of_device(location->id) : NULL;
}

struct card *card_of_context(CUcontext context) {
    if (card_count == 1)
        return cards;
    CUdevice device = -1;
    if (CUDA(cuCtxPushCurrent_v2, context) == CUDA_SUCCESS) {
        CUDA(cuCtxGetDevice, &device);
        CUDA(cuCtxPopCurrent_v2, &context);
    }
    return card_of_device(device);
}

struct card *card_of_stream(CUstream stream, CUcontext *context) {
    return CUDA(cuStreamGetCtx, stream, context) == CUDA_SUCCESS && *context ? card_of_context(*context) : NULL;
}

struct card *card_current(CUcontext *context) {
    return CUDA(cuCtxGetCurrent, context) == CUDA_SUCCESS && *context ? card_of_context(*context) : NULL;
}
