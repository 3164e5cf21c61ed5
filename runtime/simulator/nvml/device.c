#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "library.h"

const struct card *card_of(nvmlDevice_t handle) {
    for (unsigned index = 0; index < node.card_count; index++)
        if ((void *)handle == &node.cards[index]) return &node.cards[index];
    for (unsigned index = 0; index < node.instance_count; index++)
        if ((void *)handle == &node.instances[index]) return &node.instances[index];
    return NULL;
}

static nvmlReturn_t give_handle(const struct card *card, nvmlDevice_t *handle) {
    REQUIRE(!card_is_lost(card), NVML_ERROR_GPU_IS_LOST);
    *handle = (void *)card;
    return NVML_SUCCESS;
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
    return give_handle(&node.cards[index], handle);
}

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *handle) {
    return nvmlDeviceGetHandleByIndex_v2(index, handle);
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *handle) {
    REQUIRE(initialized(), NVML_ERROR_UNINITIALIZED);
    REQUIRE(uuid && handle, NVML_ERROR_INVALID_ARGUMENT);
    for (unsigned index = 0; index < node.card_count; index++)
        if (strcmp(node.cards[index].uuid, uuid) == 0) return give_handle(&node.cards[index], handle);
    for (unsigned index = 0; index < node.instance_count; index++)
        if (strcmp(node.instances[index].uuid, uuid) == 0) return give_handle(&node.instances[index], handle);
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
    *index = (unsigned)(card->parent ? card - card_instance(card->parent, 0) : card - node.cards);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t handle, unsigned *minor) {
    FIND_WHOLE_CARD(card, handle, minor);
    *minor = card->minor;
    return NVML_SUCCESS;
}

nvmlPciInfo_t pci_info(unsigned bus) {
    nvmlPciInfo_t pci = {.bus = bus};
    snprintf(pci.busId, sizeof pci.busId, NVML_DEVICE_PCI_BUS_ID_FMT, 0, bus, 0);
    snprintf(pci.busIdLegacy, sizeof pci.busIdLegacy, NVML_DEVICE_PCI_BUS_ID_LEGACY_FMT, 0, bus, 0);
    return pci;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t handle, nvmlPciInfo_t *pci) {
    FIND_WHOLE_CARD(card, handle, pci);
    *pci = pci_info(pci_bus_of(card->minor));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t handle, int *major, int *minor) {
    FIND_CARD(card, handle, major && minor);
    *major = card->capability_major;
    *minor = card->capability_minor;
    return NVML_SUCCESS;
}

static size_t used_memory(const struct card *card) {
    size_t used = 0;
    for (unsigned slot = 0; slot < node.state->slots_ever_used; slot++)
        if (card->state->memory[slot] && slot_owner(slot) >= 0) used += card->state->memory[slot];
    for (unsigned position = 0; card_instance(card, position); position++)
        used += used_memory(card_instance(card, position));
    /* A claim that is about to be refused counts for an instant. */
    return MIN(used, card->memory - card->reserved);
}

/* The total over a card's MIG instances is only for a caller that may open them all. */
static nvmlReturn_t may_read_memory(const struct card *card) {
    REQUIRE(!card->unified_memory, NVML_ERROR_NOT_SUPPORTED);
    REQUIRE(!card->instance_count || card_instance(card, card->instance_count - 1), NVML_ERROR_NO_PERMISSION);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t handle, nvmlMemory_t *memory) {
    FIND_CARD(card, handle, memory);
    TRY(may_read_memory(card));
    size_t used = card->reserved + used_memory(card);
    *memory = (nvmlMemory_t){.total = card->memory, .used = used, .free = card->memory - used};
    return NVML_SUCCESS;
}

#if RECENT_DRIVER
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t handle, nvmlMemory_v2_t *memory) {
    FIND_CARD(card, handle, memory);
    TRY(may_read_memory(card));
    REQUIRE(memory->version == nvmlMemory_v2, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    memory->total = card->memory;
    memory->reserved = card->reserved;
    memory->used = used_memory(card);
    memory->free = memory->total - memory->reserved - memory->used;
    return NVML_SUCCESS;
}
#endif
