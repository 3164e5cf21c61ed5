#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"

static struct device devices[MAX_CARDS];
static int device_count;

struct device *device_at(CUdevice ordinal) {
    return ordinal >= 0 && ordinal < device_count ? &devices[ordinal] : NULL;
}

CUdevice device_ordinal(const struct device *device) { return (CUdevice)(device - devices); }

/* What CUDA can use, in its order: the cards that answer, a card in MIG mode standing for its first instance. */
static const struct card *usable_card(unsigned long position) {
    for (const struct card *card = node.cards; card < node.cards + node.card_count; card++) {
        const struct card *usable = card->instance_count ? card_instance(card, 0) : card;
        if (usable && !card_is_lost(card) && position-- == 0) return usable;
    }
    return NULL;
}

static const struct card *only_match(const struct card *cards, unsigned count, const char *name, size_t length) {
    const struct card *found = NULL;
    for (const struct card *card = cards; card < cards + count; card++) {
        if (strncmp(card->uuid, name, length) != 0) continue;
        if (found) return NULL;
        found = card;
    }
    if (found && found->instance_count) found = card_instance(found, 0);
    return found && !card_is_lost(found) ? found : NULL;
}

/* An index, or enough of a UUID to name one card or MIG instance. */
static const struct card *card_named(const char *name, size_t length) {
    if (strncmp(name, "GPU-", 4) == 0) return only_match(node.cards, node.card_count, name, length);
    if (strncmp(name, "MIG-", 4) == 0) return only_match(node.instances, node.instance_count, name, length);
    char *end;
    unsigned long index = strtoul(name, &end, 10);
    return end != name ? usable_card(index) : NULL;
}

/* CUDA_VISIBLE_DEVICES ends at its first bad entry, and naming a card twice is an error, returned as -1. */
static int choose_cards(const char *list) {
    int count = 0;
    while (*list && count < MAX_CARDS) {
        size_t length = strcspn(list, ",");
        const struct card *card = card_named(list, length);
        if (!card) break;
        for (int earlier = 0; earlier < count; earlier++)
            if (devices[earlier].card == card) return -1;
        devices[count++].card = card;
        list += length + (list[length] == ',');
    }
    return count;
}

CUresult find_devices(void) {
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (list) device_count = choose_cards(list);
    else
        for (const struct card *card; (card = usable_card((unsigned)device_count));)
            devices[device_count++].card = card;
    REQUIRE(device_count >= 0, CUDA_ERROR_INVALID_DEVICE);
    return device_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER();
    VALID(count);
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *handle, int ordinal) {
    ENTER_DEVICE(device, ordinal);
    VALID(handle);
    *handle = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    VALID(name && length > 0);
    snprintf(name, (size_t)length, "%s", device->card->name);
    return CUDA_SUCCESS;
}

static CUresult copy_uuid(CUuuid *uuid, const struct card *card) {
    VALID(uuid);
    const char *digits = card->uuid + strlen("GPU");
    for (size_t index = 0; index < sizeof uuid->bytes; index++, digits += 2) {
        if (*digits == '-') digits++;
        uuid->bytes[index] = (char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    return copy_uuid(uuid, device->card);
}

/* The first version knows nothing of MIG, and names an instance's card. */
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    return copy_uuid(uuid, device->card->parent ? device->card->parent : device->card);
}

CUresult cuDeviceGetPCIBusId(char *id, int length, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    VALID(id && length > 0);
    snprintf(id, (size_t)length, "0000:%02X:00.0", pci_bus_of(device->card->minor));
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    VALID(bytes);
    *bytes = device_capacity(device);
    return CUDA_SUCCESS;
}

static int attribute_of(const struct card *card, CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return card->multiprocessors;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return card->threads_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return card->capability_major;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return card->capability_minor;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return (int)pci_bus_of(card->minor);
    case CU_DEVICE_ATTRIBUTE_INTEGRATED: return card->unified_memory;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: return 512;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED: return 1;
    default: return 0;
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice ordinal) {
    ENTER_DEVICE(device, ordinal);
    VALID(value && attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    *value = attribute_of(device->card, attribute);
    return CUDA_SUCCESS;
}
