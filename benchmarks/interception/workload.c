/* An ordinary CUDA program that prints one figure. Usage: workload PTX_FILE MODE [NUMBER...] */
#include <cuda.h>
#include <pthread.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BATCHES 7
#define BATCH_NANOSECONDS 4e6
#define BLOCK_BYTES 4096
#define LOAD_BLOCKS 1024
#define BLOCK_THREADS 256

#define CHECK(call) \
    do { \
        int result = (call); \
        if (result) { \
            fprintf(stderr, "%s returned %d\n", #call, result); \
            exit(EXIT_FAILURE); \
        } \
    } while (0)

extern char **environ;
extern CUresult simulatedBusyTime(uint64_t *nanoseconds, CUdevice device);

static CUcontext context;
static CUstream stream;
static CUfunction kernel;
static uint64_t kernel_nanoseconds;
static long kernels_between_waits;
static unsigned grid_blocks = 1; /* so that a limiter that counts blocks never delays a timed launch */

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double now(void) { return read_clock(CLOCK_MONOTONIC); }

static void *idle(void *unused) {
    (void)unused;
    for (;;) pause();
    return NULL;
}

static void start_thread(void *(*body)(void *)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, NULL));
}

static void open_context(void) {
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
}

static void prepare(const char *ptx_path, const char *kernel_name) {
    /* NVIDIA's driver starts threads, and glibc's locks are cheaper in a process that has none. */
    start_thread(idle);
    open_context();
    CUmodule module;
    CHECK(cuModuleLoad(&module, ptx_path));
    CHECK(cuModuleGetFunction(&kernel, module, kernel_name));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
}

static void launch(void) {
    void *parameters[] = {&kernel_nanoseconds};
    CHECK(cuLaunchKernel(kernel, grid_blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, stream, parameters, NULL));
}

static CUdeviceptr allocate(void) {
    CUdeviceptr block;
    CHECK(cuMemAlloc(&block, BLOCK_BYTES));
    return block;
}

static void allocate_and_free(void) { CHECK(cuMemFree(allocate())); }

static void repeat(void (*call)(void), long count) {
    for (long done = 0; done < count; done++) call();
}

/* The whole process's CPU time: a limiter's own threads count, and other programs on a busy host do not. */
static double batch_time(void (*call)(void), long count) {
    double start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    repeat(call, count);
    return read_clock(CLOCK_PROCESS_CPUTIME_ID) - start;
}

static int compare(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static double median_nanoseconds(void (*call)(void)) {
    long count = 1;
    call(); /* the first may set things up */
    while (batch_time(call, count) < BATCH_NANOSECONDS) count *= 2;
    double times[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) times[batch] = batch_time(call, count) / (double)count;
    qsort(times, BATCHES, sizeof *times, compare);
    return times[BATCHES / 2];
}

static double milliseconds_to_start(char *program, char *ptx_path, long processes) {
    char *const arguments[] = {program, ptx_path, "context", NULL};
    double start = now();
    for (long started = 0; started < processes; started++) {
        pid_t child;
        CHECK(posix_spawn(&child, program, NULL, NULL, arguments, environ));
    }
    for (int status; wait(&status) > 0;) CHECK(status);
    return (now() - start) / 1e6;
}

static void *launch_kernels_forever(void *unused) {
    (void)unused;
    CHECK(cuCtxSetCurrent(context));
    for (long launched = 1;; launched++) {
        launch();
        if (kernels_between_waits && launched % kernels_between_waits == 0) CHECK(cuStreamSynchronize(stream));
    }
    return NULL;
}

static void *launch_graphs_forever(void *unused) {
    (void)unused;
    CUgraph graph;
    CUgraphExec executable;
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    repeat(launch, kernels_between_waits);
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiate(&executable, graph, 0));
    for (;;) {
        CHECK(cuGraphLaunch(executable, stream));
        CHECK(cuStreamSynchronize(stream));
    }
    return NULL;
}

static double percent_busy(void *(*load)(void *), long warm_up_seconds, long seconds) {
    uint64_t before, after;
    start_thread(load);
    sleep((unsigned)warm_up_seconds);
    CHECK(simulatedBusyTime(&before, 0));
    double start = now();
    sleep((unsigned)seconds);
    CHECK(simulatedBusyTime(&after, 0));
    return 100 * (double)(after - before) / (now() - start);
}

static int report(double figure) {
    printf("%f\n", figure);
    fflush(stdout);
    _exit(EXIT_SUCCESS); /* a load's thread is still calling the driver */
}

int main(int argc, char **argv) {
    const char *mode = argc > 2 ? argv[2] : "";
    if (strcmp(mode, "context") == 0) {
        open_context();
        return EXIT_SUCCESS;
    }
    if (strcmp(mode, "start") == 0 && argc == 4) return report(milliseconds_to_start(argv[0], argv[1], atol(argv[3])));
    if (strcmp(mode, "launch") == 0) {
        prepare(argv[1], "empty");
        return report(median_nanoseconds(launch));
    }
    if (strcmp(mode, "allocate") == 0 && argc == 4) {
        prepare(argv[1], "empty");
        for (long live = atol(argv[3]); live > 0; live--) allocate();
        return report(median_nanoseconds(allocate_and_free));
    }
    if ((strcmp(mode, "kernels") == 0 || strcmp(mode, "graphs") == 0) && argc == 7) {
        prepare(argv[1], "spin");
        kernel_nanoseconds = (uint64_t)atol(argv[3]) * 1000;
        grid_blocks = LOAD_BLOCKS;
        kernels_between_waits = atol(argv[4]);
        void *(*load)(void *) = strcmp(mode, "graphs") == 0 ? launch_graphs_forever : launch_kernels_forever;
        return report(percent_busy(load, atol(argv[5]), atol(argv[6])));
    }
    fputs("modes: launch | allocate LIVE | start PROCESSES | kernels|graphs MICROSECONDS BATCH WARM_UP SECONDS\n",
          stderr);
    return EXIT_FAILURE;
}
