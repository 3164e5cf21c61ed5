#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "library.h"

const struct card *card_of(nvmlDevice_t handle) {
    for (unsigned index = 0; index < node.card_count; index++)
        if ((void *)handle == &node.cards[index]) return &node.cards[index];
    return NULL;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) {
    REQUIRE(initialized(), NVML_ERROR_UNINITIALIZED);
    REQUIRE(count, NVML_ERROR_INVALID_ARGUMENT);
    *count = node.card_count;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount(unsigned *count) { return nvmlDeviceGetCount_v2(count); }

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *handle) {
    REQUIRE(initialized(), NVML_ERROR_UNINITIALIZED);
    REQUIRE(handle && index < node.card_count, NVML_ERROR_INVALID_ARGUMENT);
    *handle = (void *)&node.cards[index];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *handle) {
    return nvmlDeviceGetHandleByIndex_v2(index, handle);
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *handle) {
    REQUIRE(initialized(), NVML_ERROR_UNINITIALIZED);
    REQUIRE(uuid && handle, NVML_ERROR_INVALID_ARGUMENT);
    for (unsigned index = 0; index < node.card_count; index++)
        if (strcmp(node.cards[index].uuid, uuid) == 0) return nvmlDeviceGetHandleByIndex_v2(index, handle);
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t handle, char *name, unsigned length) {
    FIND_CARD(card, handle, name);
    return copy_text(name, length, card->name);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t handle, char *uuid, unsigned length) {
    FIND_CARD(card, handle, uuid);
    return copy_text(uuid, length, card->uuid);
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t handle, unsigned *index) {
    FIND_CARD(card, handle, index);
    *index = (unsigned)(card - node.cards);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t handle, unsigned *minor) {
    FIND_CARD(card, handle, minor);
    *minor = card->minor;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t handle, nvmlPciInfo_t *pci) {
    FIND_CARD(card, handle, pci);
    *pci = (nvmlPciInfo_t){.bus = card_pci_bus(card)};
    snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT, 0, pci->bus, 0);
    snprintf(pci->busIdLegacy, sizeof pci->busIdLegacy, NVML_DEVICE_PCI_BUS_ID_LEGACY_FMT, 0, pci->bus, 0);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t handle, int *major, int *minor) {
    FIND_CARD(card, handle, major && minor);
    *major = card->capability_major;
    *minor = card->capability_minor;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t handle, unsigned *current, unsigned *pending) {
    FIND_CARD(card, handle, current && pending);
    REQUIRE(card->capability_major >= 8 && card->capability_minor == 0, NVML_ERROR_NOT_SUPPORTED);
    *current = *pending = NVML_DEVICE_MIG_DISABLE;
    return NVML_SUCCESS;
}

static size_t used_memory(const struct card *card) {
    size_t used = 0;
    for (unsigned slot = 0; slot < node.state->slots_ever_used; slot++)
        if (card->state->memory[slot] && slot_owner(slot) >= 0) used += card->state->memory[slot];
    /* A claim that is about to be refused counts for an instant. */
    return MIN(used, card->memory - card->reserved);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t handle, nvmlMemory_t *memory) {
    FIND_CARD(card, handle, memory);
    size_t used = card->reserved + used_memory(card);
    *memory = (nvmlMemory_t){.total = card->memory, .used = used, .free = card->memory - used};
    return NVML_SUCCESS;
}

#if RECENT_DRIVER
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t handle, nvmlMemory_v2_t *memory) {
    FIND_CARD(card, handle, memory);
    REQUIRE(memory->version == nvmlMemory_v2, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    memory->total = card->memory;
    memory->reserved = card->reserved;
    memory->used = used_memory(card);
    memory->free = memory->total - memory->reserved - memory->used;
    return NVML_SUCCESS;
}
#endif
