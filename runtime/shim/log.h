// One-line messages on stderr.
#pragma once

#include "base.h"

// Always returns false, so that a failing check can end in `return log_error(...)`.
__attribute__((format(printf, 1, 2))) bool log_error(const char *format, ...);
// LIBCUDA_LOG_LEVEL 0 silences a warning, and 3 or more repeats it.
__attribute__((format(printf, 2, 3))) void log_warning(atomic_bool *said, const char *format, ...);

#define WARN_ONCE(...)                                                                                                 \
    do {                                                                                                               \
        static atomic_bool said;                                                                                       \
        log_warning(&said, __VA_ARGS__);                                                                               \
    } while (0)
