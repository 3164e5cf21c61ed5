#pragma once

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#pragma GCC visibility push(default)
#include <nvml.h>
#pragma GCC visibility pop

#include "../node/node.h"

/* Whether this build is newer than the older driver, which ends at CUDA 11.0. */
#define RECENT_DRIVER (DRIVER_CUDA_VERSION > 11000)

#define REQUIRE(condition, error) \
    do { \
        if (!(condition)) return error; \
    } while (0)

#define TRY(call) \
    do { \
        nvmlReturn_t tried = (call); \
        if (tried != NVML_SUCCESS) return tried; \
    } while (0)

/* Declares `name` for a handle, after checking the handle and the caller's output pointer. */
#define FIND_CARD(name, handle, output) \
    REQUIRE(initialized(), NVML_ERROR_UNINITIALIZED); \
    const struct card *name = card_of(handle); \
    REQUIRE(name && (output), NVML_ERROR_INVALID_ARGUMENT); \
    REQUIRE(!card_is_lost(name), NVML_ERROR_GPU_IS_LOST)

/* The same, for a query that a MIG instance's handle cannot answer. */
#define FIND_WHOLE_CARD(name, handle, output) \
    FIND_CARD(name, handle, output); \
    REQUIRE(!name->parent, NVML_ERROR_INVALID_ARGUMENT)

bool initialized(void);
const struct card *card_of(nvmlDevice_t handle);
nvmlPciInfo_t pci_info(unsigned bus);
nvmlReturn_t copy_text(char *buffer, unsigned size, const char *text);
