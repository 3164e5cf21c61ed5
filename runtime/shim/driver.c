#include "driver.h"

#include "loader.h"

#include <dlfcn.h>

const struct symbol driver_symbols[SYMBOL_COUNT] = {
#define SYMBOL(name, hook) {#name, (void *)hook},
#include "symbols.def"
};

void *_Atomic driver_addresses[SYMBOL_COUNT];

struct library {
    const char *soname;
    char initial; // Of its functions' names.
    atomic_bool searched;
};

// Threads may do this twice, to the same effect. A lock would deadlock against the dynamic loader's.
static void search(struct library *library, bool may_load) {
    void *handle = dlopen(library->soname, RTLD_LAZY | (may_load ? 0 : RTLD_NOLOAD));
    if (handle) {
        for (int id = 0; id < SYMBOL_COUNT; id++)
            if (driver_symbols[id].name[0] == library->initial)
                driver_addresses[id] = loader_dlsym()(handle, driver_symbols[id].name);
        library->searched = true;
    }
    dlerror(); // What an older driver lacks is no error of the program's.
}

void *driver_find(enum symbol_id id, bool may_load) {
    static struct library cuda = {"libcuda.so.1", 'c', false}, nvml = {"libnvidia-ml.so.1", 'n', false};
    struct library *library = driver_symbols[id].name[0] == cuda.initial ? &cuda : &nvml;
    if (!library->searched)
        search(library, may_load);
    return driver_addresses[id];
}
