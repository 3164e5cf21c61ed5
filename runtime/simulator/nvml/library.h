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

/* Declares `card` for a handle, after checking the handle and the caller's output pointer. */
#define FIND_CARD(card, handle, output) \
    REQUIRE(initialized(), NVML_ERROR_UNINITIALIZED); \
    const struct card *card = card_of(handle); \
    REQUIRE(card && (output), NVML_ERROR_INVALID_ARGUMENT)

bool initialized(void);
const struct card *card_of(nvmlDevice_t handle);
nvmlReturn_t copy_text(char *buffer, unsigned size, const char *text);
