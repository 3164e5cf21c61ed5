// The process's way from having only loaded the shim to being limited by it.
#pragma once

#include "base.h"

enum session_state {
    SESSION_NEW,
    SESSION_CONFIGURED, // Limits and region are ready, but the program has not initialised CUDA.
    SESSION_ENFORCING,
    SESSION_UNLIMITED,
    SESSION_BROKEN, // One line has said why, and every hook fails.
};

#define SESSION_ERROR CUDA_ERROR_INVALID_VALUE

extern _Atomic enum session_state session_state;

// Each goes as far as it can and returns the state reached.
enum session_state session_configure(void);
enum session_state session_join(void);

CUresult session_init(CUresult (*init)(unsigned), unsigned flags);
