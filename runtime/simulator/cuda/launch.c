#include "work.h"

#define MAX_THREADS_PER_BLOCK 1024

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream handle, void **parameters,
                        void **extra) {
    ENTER_STREAM(stream, handle);
    uint64_t duration = 0, threads = (uint64_t)block_x * block_y * block_z;
    TRY(kernel_duration(function, parameters, extra, &duration));
    VALID(grid_x && grid_y && grid_z && threads && threads <= MAX_THREADS_PER_BLOCK);
    if (stream->capture)
        return capture_add(stream, (struct operation){CU_GRAPH_NODE_TYPE_KERNEL, .duration = duration});
    stream_run(stream, duration);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra) {
    VALID(config);
    return cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                          config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream, parameters,
                          extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void **parameters) {
    return cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, parameters,
                          NULL);
}

CUresult cuLaunchCooperativeKernelMultiDevice(CUDA_LAUNCH_PARAMS *launches, unsigned count, unsigned flags) {
    VALID(launches && count);
    for (const CUDA_LAUNCH_PARAMS *launch = launches; launch < launches + count; launch++)
        TRY(cuLaunchKernel(launch->function, launch->gridDimX, launch->gridDimY, launch->gridDimZ, launch->blockDimX,
                           launch->blockDimY, launch->blockDimZ, launch->sharedMemBytes, launch->hStream,
                           launch->kernelParams, NULL));
    return CUDA_SUCCESS;
}

CUresult cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream) {
    return cuLaunchKernel(function, (unsigned)width, (unsigned)height, 1, 1, 1, 1, 0, stream, NULL, NULL);
}

CUresult cuLaunchGrid(CUfunction function, int width, int height) {
    return cuLaunchGridAsync(function, width, height, NULL);
}

CUresult cuLaunch(CUfunction function) { return cuLaunchGrid(function, 1, 1); }
