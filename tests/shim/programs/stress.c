// Usage: stress race|churn THREADS PROCESSES. Takes every kind of memory from many threads and processes at once.
//   race   Everyone asks for the last space at the same moment. Prints the most and the fewest winners of any round.
//   churn  Allocates, launches and frees until it is killed.
#include <cuda.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 600
#define KINDS 4
#define CHECK(call)                                                                                                    \
    if (call) {                                                                                                        \
        fprintf(stderr, "%s failed\n", #call);                                                                         \
        _exit(1);                                                                                                      \
    }

static struct {
    pthread_barrier_t barrier;
    atomic_int winners[ROUNDS];
} *shared;
static CUcontext context;

static CUresult take(int kind, size_t bytes, CUstream stream, CUdeviceptr *block) {
    CUmemAllocationProp on_device = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    return kind == 0   ? cuMemAlloc(block, bytes)
           : kind == 1 ? cuMemAllocManaged(block, bytes, CU_MEM_ATTACH_GLOBAL)
           : kind == 2 ? cuMemCreate(block, bytes, &on_device, 0)
                       : cuMemAllocAsync(block, bytes, stream);
}

static CUresult give_back(int kind, CUstream stream, CUdeviceptr block) {
    return kind < 2    ? cuMemFree(block)
           : kind == 2 ? cuMemRelease(block)
                       : cuMemFreeAsync(block, stream) || cuStreamSynchronize(stream);
}

static void *race(void *unused) {
    size_t free, total;
    CHECK(cuCtxSetCurrent(context));
    pthread_barrier_wait(&shared->barrier);
    CHECK(cuMemGetInfo(&free, &total));
    for (int round = 0; round < ROUNDS; round++) {
        CUdeviceptr block;
        pthread_barrier_wait(&shared->barrier);
        CUresult result = take(round % KINDS, free * 3 / 4 >> 21 << 21, NULL, &block);
        CHECK(result && result != CUDA_ERROR_OUT_OF_MEMORY);
        shared->winners[round] += !result;
        pthread_barrier_wait(&shared->barrier);
        CHECK(!result && give_back(round % KINDS, NULL, block));
    }
    return unused;
}

static void *churn(void *unused) {
    CUmodule module;
    CUfunction kernel;
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry empty() { ret; }"));
    CHECK(cuModuleGetFunction(&kernel, module, "empty"));
    for (unsigned step = 0;; step++) {
        CUstream stream;
        CUdeviceptr block;
        CUgraph graph;
        size_t free, total;
        CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        CUresult result = take(step % KINDS, (step % 7 + 1) << 26, stream, &block);
        CHECK(result && result != CUDA_ERROR_OUT_OF_MEMORY);
        for (int launch = 0; launch < 4; launch++)
            CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, launch % 2 ? stream : CU_STREAM_PER_THREAD, NULL, NULL));
        CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
        CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
        CHECK(cuStreamEndCapture(stream, &graph) || cuGraphDestroy(graph));
        CHECK(cuMemGetInfo(&free, &total) || free > total);
        CHECK(!result && give_back(step % KINDS, stream, block));
        CHECK(cuStreamDestroy(stream));
    }
    return unused;
}

int main(int count, char **arguments) {
    CHECK(count != 4);
    int threads = atoi(arguments[2]), processes = atoi(arguments[3]), parent = getpid(), status;
    pthread_barrierattr_t across_processes;
    pthread_t workers[16];
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_init(&across_processes);
    pthread_barrierattr_setpshared(&across_processes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &across_processes, threads * processes);
    for (int forked = 1; forked < processes && fork(); forked++) {
    }
    CHECK(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0));
    for (int index = 0; index < threads; index++)
        pthread_create(&workers[index], NULL, strcmp(arguments[1], "race") == 0 ? race : churn, NULL);
    for (int index = 0; index < threads; index++)
        pthread_join(workers[index], NULL);
    if (getpid() != parent)
        return 0;
    while (wait(&status) > 0)
        CHECK(status);
    int most = 0, fewest = threads * processes;
    for (int round = 0; round < ROUNDS; round++) {
        most = shared->winners[round] > most ? shared->winners[round] : most;
        fewest = shared->winners[round] < fewest ? shared->winners[round] : fewest;
    }
    printf("%d %d\n", most, fewest);
    return 0;
}
