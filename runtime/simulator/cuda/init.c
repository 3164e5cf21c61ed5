#include <pthread.h>
#include <time.h>

#include "work.h"

_Atomic bool driver_ready;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUresult start_result;

int enter_driver(void) { return pthread_mutex_lock(&lock); }

void leave_driver(const int *entered) { pthread_mutex_unlock(&lock); }

void sleep_unlocked(uint64_t nanoseconds) {
    struct timespec duration = {.tv_sec = (time_t)(nanoseconds / SECOND), .tv_nsec = (long)(nanoseconds % SECOND)};
    pthread_mutex_unlock(&lock);
    while (nanoseconds && nanosleep(&duration, &duration) != 0) continue;
    pthread_mutex_lock(&lock);
}

/* As on hardware, a child forked after cuInit cannot use the driver. */
static void disable_in_child(void) {
    driver_ready = false;
    start_result = CUDA_ERROR_NOT_INITIALIZED;
}

static CUresult connect_to_node(void) {
    REQUIRE(node_open(true) == NODE_READY, CUDA_ERROR_NO_DEVICE);
    TRY(find_devices());
    REQUIRE(claim_slot(), CUDA_ERROR_OUT_OF_MEMORY);
    for (CUdevice ordinal = 0; device_at(ordinal); ordinal++) queue_reset(device_at(ordinal));
    pthread_atfork(NULL, NULL, disable_in_child);
    return CUDA_SUCCESS;
}

static void start(void) {
    start_result = connect_to_node();
    driver_ready = start_result == CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    VALID(flags == 0);
    pthread_once(&once, start);
    return start_result;
}

CUresult cuDriverGetVersion(int *version) {
    VALID(version);
    *version = driver_cuda_version;
    return CUDA_SUCCESS;
}

/* Programs look this symbol up to learn that no kernel will be executed. */
EXPORT void simulatedDriver(void) {}
