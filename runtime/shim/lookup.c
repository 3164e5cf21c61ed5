#include "lookup.h"

#include "driver.h"
#include "loader.h"
#include "log.h"

#include <dlfcn.h>
#include <string.h>

// The loader takes the scope of RTLD_NEXT and RTLD_DEFAULT from the return address, which must stay the caller's.
#if __has_attribute(musttail)
#define TAIL_CALL __attribute__((musttail))
#else
#define TAIL_CALL
#endif

EARLY static int hook_named(const char *name) {
    if ((name[0] == 'c' && name[1] == 'u') || (name[0] == 'n' && name[1] == 'v'))
        for (int id = 0; id < SYMBOL_COUNT; id++)
            if (driver_symbols[id].hook && strcmp(driver_symbols[id].name, name) == 0)
                return id;
    return -1;
}

static void *find_hooked(void *handle, enum symbol_id id) {
    const struct symbol *symbol = &driver_symbols[id];
    const void *real = driver_find(id, false);
    if (real && handle == RTLD_NEXT)
        return symbol->hook;
    void *found = loader_dlsym()(handle, symbol->name);
    if (!real) // A program that tests for a function must not find the hook where the driver has nothing.
        return found == symbol->hook ? loader_dlsym()(RTLD_NEXT, symbol->name) : found;
    return found == real ? symbol->hook : found;
}

EARLY EXPORT void *dlsym(void *handle, const char *name) {
    int id = hook_named(name);
    if (id >= 0)
        return find_hooked(handle, id);
    TAIL_CALL return loader_dlsym()(handle, name);
}

EARLY EXPORT void *dlvsym(void *handle, const char *name, const char *version) {
    int id = hook_named(name);
    if (id >= 0) // The driver gives its symbols no versions.
        return find_hooked(handle, id);
    TAIL_CALL return loader_dlvsym()(handle, name, version);
}

static bool is_version_of(const struct symbol *symbol, const char *name) {
    size_t length = strlen(name);
    return strncmp(symbol->name, name, length) == 0 && (symbol->name[length] == '\0' || symbol->name[length] == '_');
}

// The driver has chosen among versions and per-thread forms, and the address says which it took.
CUresult lookup_substitute(CUresult result, const char *name, void **function, int cuda_version) {
    if (result != CUDA_SUCCESS || !*function)
        return result;
    for (int id = 0; id < SYMBOL_COUNT; id++)
        if (driver_symbols[id].hook && driver_addresses[id] == *function) {
            *function = driver_symbols[id].hook;
            return result;
        }
    for (int id = 0; cuda_version > CUDA_VERSION && id < SYMBOL_COUNT; id++)
        if (driver_symbols[id].hook && is_version_of(&driver_symbols[id], name))
            WARN_ONCE("%s of CUDA version %d is newer than this library and is not limited; upgrade hami.gpu", name,
                      cuda_version);
    return result;
}
