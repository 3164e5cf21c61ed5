// Turns each row of hooks.def into an exported function.
#include "activity.h"
#include "arrays.h"
#include "blocks.h"
#include "budget.h"
#include "capture.h"
#include "contexts.h"
#include "driver.h"
#include "gate.h"
#include "graphs.h"
#include "lookup.h"
#include "management.h"
#include "modules.h"
#include "pools.h"
#include "session.h"
#include "virtual_memory.h"

#define DEFINE_HOOK(name, is_per_thread, parameters, arguments, before, after)                                         \
    EXPORT CUresult name parameters {                                                                                  \
        __typeof__(&name) real = REAL(name);                                                                           \
        if (!real)                                                                                                     \
            return CUDA_ERROR_NOT_SUPPORTED;                                                                           \
        if (__builtin_expect(session_state != SESSION_ENFORCING, false) && session_join() != SESSION_ENFORCING)        \
            return session_state == SESSION_BROKEN ? SESSION_ERROR : real arguments;                                   \
        struct call call = {.per_thread = is_per_thread};                                                              \
        CUresult result = before;                                                                                      \
        if (result != CUDA_SUCCESS)                                                                                    \
            return result;                                                                                             \
        do {                                                                                                           \
            call.again = false;                                                                                        \
            result = real arguments;                                                                                   \
            result = after;                                                                                            \
        } while (call.again);                                                                                          \
        return result;                                                                                                 \
    }

#define HOOK(name, parameters, arguments, before, after) DEFINE_HOOK(name, false, parameters, arguments, before, after)

#define STREAM_HOOK(name, parameters, arguments, before, after)                                                        \
    DEFINE_HOOK(name, false, parameters, arguments, before, after)                                                     \
    DEFINE_HOOK(name##_ptsz, true, parameters, arguments, before, after)

#define ENTRY_HOOK(name, parameters, body)                                                                             \
    EXPORT CUresult name parameters {                                                                                  \
        __typeof__(&name) real = REAL(name);                                                                           \
        return real ? body : CUDA_ERROR_NOT_SUPPORTED;                                                                 \
    }

#define NVML_HOOK(name, parameters, arguments, body)                                                                   \
    EXPORT nvmlReturn_t name parameters {                                                                              \
        __typeof__(&name) real = REAL(name);                                                                           \
        if (!real)                                                                                                     \
            return NVML_ERROR_FUNCTION_NOT_FOUND;                                                                      \
        enum session_state state = session_configure();                                                                \
        return state == SESSION_BROKEN ? NVML_ERROR_UNKNOWN : state == SESSION_UNLIMITED ? real arguments : body;      \
    }

#define CALLED(name)

#include "hooks.def"
