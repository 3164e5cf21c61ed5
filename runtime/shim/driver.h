// The driver's own functions, found on first use. The shim links to no driver library.
#pragma once

#include "base.h"

enum symbol_id {
#define SYMBOL(name, hook) SYMBOL_##name,
#include "symbols.def"
    SYMBOL_COUNT
};

struct symbol {
    const char *name;
    void *hook; // NULL for a function that the shim only calls.
};

extern const struct symbol driver_symbols[SYMBOL_COUNT];
extern void *_Atomic driver_addresses[SYMBOL_COUNT];

// NULL when the function's library is absent or too old. Unless `may_load`, it must be in the process already.
void *driver_find(enum symbol_id id, bool may_load);

static inline void *driver_address(enum symbol_id id) {
    void *address = atomic_load_explicit(&driver_addresses[id], memory_order_acquire);
    return address ? address : driver_find(id, true);
}

#define REAL(name) ((__typeof__(&name))driver_address(SYMBOL_##name))
#define CUDA(name, ...) (REAL(name) ? REAL(name)(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED)
#define NVML(name, ...) (REAL(name) ? REAL(name)(__VA_ARGS__) : NVML_ERROR_FUNCTION_NOT_FOUND)
