/* Static MIG instances. Each GPU instance holds one compute instance, which fills it. */
#include "library.h"

#define MIG_SLICES 7

static bool has_mig(const struct card *card) { return card->capability_major >= 8 && card->capability_minor == 0; }

#define FIND_INSTANCE(instance, handle, output, error) \
    FIND_CARD(instance, handle, output); \
    REQUIRE(instance->parent, error)

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t handle, unsigned *current, unsigned *pending) {
    FIND_WHOLE_CARD(card, handle, current && pending);
    REQUIRE(has_mig(card), NVML_ERROR_NOT_SUPPORTED);
    *current = *pending = card->instance_count ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t handle, unsigned *count) {
    FIND_WHOLE_CARD(card, handle, count);
    *count = card->instance_count ? MIG_SLICES : 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t handle, unsigned index, nvmlDevice_t *instance) {
    FIND_WHOLE_CARD(card, handle, instance && index < MIG_SLICES);
    REQUIRE(has_mig(card), NVML_ERROR_NOT_SUPPORTED);
    REQUIRE(card_instance(card, index), NVML_ERROR_NOT_FOUND);
    *instance = (void *)card_instance(card, index);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceIsMigDeviceHandle(nvmlDevice_t handle, unsigned *is_instance) {
    FIND_CARD(card, handle, is_instance);
    *is_instance = card->parent != NULL;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t handle, nvmlDevice_t *parent) {
    FIND_INSTANCE(instance, handle, parent, NVML_ERROR_INVALID_ARGUMENT);
    *parent = (void *)instance->parent;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t handle, unsigned *id) {
    FIND_INSTANCE(instance, handle, id, NVML_ERROR_NOT_SUPPORTED);
    *id = instance->instance_id;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t handle, unsigned *id) {
    FIND_INSTANCE(instance, handle, id, NVML_ERROR_NOT_SUPPORTED);
    *id = 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetAttributes_v2(nvmlDevice_t handle, nvmlDeviceAttributes_t *attributes) {
    FIND_INSTANCE(instance, handle, attributes, NVML_ERROR_NOT_SUPPORTED);
    *attributes = (nvmlDeviceAttributes_t){
        .multiprocessorCount = (unsigned)instance->multiprocessors,
        .gpuInstanceSliceCount = instance->slices,
        .computeInstanceSliceCount = instance->slices,
        .memorySizeMB = instance->memory / MIB,
    };
    return NVML_SUCCESS;
}
