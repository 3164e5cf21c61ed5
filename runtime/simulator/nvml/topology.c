/* Where cards sit: each on a NUMA node, cards 2N and 2N+1 behind one PCIe switch, and perhaps joined by NVLink. */
#include <string.h>

#include "library.h"

/* A link that ends at an NVSwitch does not say at which. */
static const nvmlPciInfo_t NVSWITCH = {
    .busIdLegacy = "FFFF:FF:FF.0", .domain = ~0U, .bus = 0xFF, .device = 0xFF, .busId = "FFFFFFFF:FF:FF.0"};

nvmlReturn_t nvmlDeviceGetMemoryAffinity(nvmlDevice_t handle, unsigned words, unsigned long *nodes,
                                         nvmlAffinityScope_t scope) {
    FIND_WHOLE_CARD(card, handle, nodes && words && scope <= NVML_AFFINITY_SCOPE_SOCKET);
    memset(nodes, 0, words * sizeof *nodes);
    *nodes = 1UL << card->numa_node;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTopologyCommonAncestor(nvmlDevice_t one, nvmlDevice_t other, nvmlGpuTopologyLevel_t *level) {
    FIND_WHOLE_CARD(first, one, level);
    FIND_WHOLE_CARD(second, other, true);
    if (first == second) *level = NVML_TOPOLOGY_INTERNAL;
    else if (first->numa_node != second->numa_node) *level = NVML_TOPOLOGY_SYSTEM;
    else *level = first->minor / 2 == second->minor / 2 ? NVML_TOPOLOGY_SINGLE : NVML_TOPOLOGY_NODE;
    return NVML_SUCCESS;
}

#define FIND_LINK(card, handle, link, output) \
    FIND_WHOLE_CARD(card, handle, output); \
    REQUIRE(card->nvlinks, NVML_ERROR_NOT_SUPPORTED); \
    REQUIRE(link < card->nvlinks, NVML_ERROR_INVALID_ARGUMENT)

/* MIG mode turns a card's links off. */
static bool is_linked(const struct card *card) { return card->nvlink_peer != NO_PEER && !card->instance_count; }

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t handle, unsigned link, nvmlEnableState_t *state) {
    FIND_LINK(card, handle, link, state);
    *state = is_linked(card) ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t handle, unsigned link, nvmlPciInfo_t *pci) {
    FIND_LINK(card, handle, link, pci);
    REQUIRE(is_linked(card), NVML_ERROR_NOT_SUPPORTED);
    *pci = card->nvlink_peer == SWITCH_PEER ? NVSWITCH : pci_info(pci_bus_of((unsigned)card->nvlink_peer));
    return NVML_SUCCESS;
}

#if RECENT_DRIVER
nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t handle, unsigned link, nvmlIntNvLinkDeviceType_t *type) {
    FIND_LINK(card, handle, link, type);
    REQUIRE(is_linked(card), NVML_ERROR_NOT_SUPPORTED);
    *type = card->nvlink_peer == SWITCH_PEER ? NVML_NVLINK_DEVICE_TYPE_SWITCH : NVML_NVLINK_DEVICE_TYPE_GPU;
    return NVML_SUCCESS;
}

/* This asks which NUMA node a card's own memory is, not which one is near. No simulated card's memory is a node. */
nvmlReturn_t nvmlDeviceGetNumaNodeId(nvmlDevice_t handle, unsigned *numa_node) {
    FIND_WHOLE_CARD(card, handle, numa_node);
    return NVML_ERROR_NOT_SUPPORTED;
}
#endif
