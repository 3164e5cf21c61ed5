#include "session.h"

#include "blocks.h"
#include "budget.h"
#include "capture.h"
#include "contexts.h"
#include "driver.h"
#include "graphs.h"
#include "lanes.h"
#include "monitor.h"
#include "pools.h"
#include "virtual_memory.h"

#include <unistd.h>

// What pthread_atfork calls. Weak, because a missing symbol would stop every musl program that loads the shim.
__attribute__((weak)) int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *);

_Atomic enum session_state session_state;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// A child shares the limits and the region, but owns no slot, no memory and no thread.
static void after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (session_state == SESSION_ENFORCING)
        session_state = SESSION_CONFIGURED;
    blocks_after_fork();
    budget_after_fork();
    capture_after_fork();
    contexts_after_fork();
    graphs_after_fork();
    lanes_after_fork();
    monitor_after_fork();
    pools_after_fork();
    region_after_fork();
    virtual_memory_after_fork();
}

static enum session_state configure(void) {
    if (__register_atfork)
        __register_atfork(NULL, NULL, after_fork, NULL);
    if (!settings_load())
        return SESSION_BROKEN;
    // A process without limits still takes those of the processes in its region, if there is one.
    if (!is_limited(settings_strictest()) && access(settings.region_path, W_OK) != 0)
        return SESSION_UNLIMITED;
    return region_open() ? SESSION_CONFIGURED : SESSION_BROKEN;
}

static enum session_state join(int device_count) {
    return region_take_slot() && cards_discover(device_count) && monitor_start() ? SESSION_ENFORCING : SESSION_BROKEN;
}

enum session_state session_configure(void) {
    if (session_state == SESSION_NEW) {
        pthread_mutex_lock(&lock);
        if (session_state == SESSION_NEW)
            session_state = configure();
        pthread_mutex_unlock(&lock);
    }
    return session_state;
}

enum session_state session_join(void) {
    int device_count = 0;
    if (session_configure() == SESSION_CONFIGURED && CUDA(cuDeviceGetCount, &device_count) == CUDA_SUCCESS) {
        pthread_mutex_lock(&lock);
        if (session_state == SESSION_CONFIGURED)
            session_state = join(device_count);
        pthread_mutex_unlock(&lock);
    }
    return session_state;
}

CUresult session_init(CUresult (*init)(unsigned), unsigned flags) {
    if (session_configure() == SESSION_BROKEN)
        return SESSION_ERROR;
    CUresult result = init(flags);
    return result == CUDA_SUCCESS && session_join() == SESSION_BROKEN ? SESSION_ERROR : result;
}
