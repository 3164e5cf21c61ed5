// Another preloaded library, which wraps a function in the usual way.
#include <dlfcn.h>
#include <unistd.h>

pid_t getppid(void) {
    pid_t (*next)(void) = dlsym(RTLD_NEXT, "getppid");
    return next && next != getppid && next == dlsym(RTLD_NEXT, "getppid") && next() > 0 ? 4242 : -1;
}
