"""Real programs, each run under a limit of LIMIT bytes: python3 -m tests.gpu.workloads NAME."""

import ctypes
import os
import sys
import time

MIB = 1 << 20
LIMIT = 4096 * MIB
BLOCK = 256 * MIB


def fill(allocate, refusal):
    """The blocks that fit, once it is clear that the limit was both reached and kept."""
    blocks = []
    try:
        while len(blocks) * BLOCK <= LIMIT:
            blocks.append(allocate())
    except refusal:
        pass
    assert LIMIT - 1536 * MIB < len(blocks) * BLOCK < LIMIT, f"{len(blocks)} blocks of {BLOCK // MIB} MiB"
    return blocks


def libcudart():
    from cuda.pathfinder import load_nvidia_dynamic_lib

    runtime = ctypes.CDLL(load_nvidia_dynamic_lib("cudart").abs_path)

    def allocator(function, *more):
        def allocate():
            if code := function(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(BLOCK), *more):
                assert code == 2, code
                raise MemoryError

        return allocate

    counts = set()
    for allocate in (
        allocator(runtime.cudaMalloc),
        allocator(runtime.cudaMallocManaged, 1),
        allocator(runtime.cudaMallocAsync_ptsz, None),
    ):
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        assert runtime.cudaMemGetInfo(ctypes.byref(free), ctypes.byref(total)) == 0
        assert total.value == LIMIT > free.value
        counts.add(len(fill(allocate, MemoryError)))
        assert runtime.cudaDeviceReset() == 0
    assert len(counts) == 1, counts


def torch_allocator():
    import torch

    assert torch.cuda.get_device_properties(0).total_memory == torch.cuda.mem_get_info()[1] == LIMIT
    counts = set()
    for _ in range(2):
        blocks = fill(lambda: torch.ones(BLOCK, dtype=torch.uint8, device="cuda"), torch.OutOfMemoryError)
        assert all(block[-1].item() == 1 for block in blocks)
        counts.add(len(blocks))
        del blocks
        torch.cuda.empty_cache()
    assert len(counts) == 1, counts
    left = torch.randn(512, 512)
    torch.testing.assert_close((left.cuda() @ left.cuda()).cpu(), left @ left, atol=1e-2, rtol=1e-3)


def torch_graphs():
    """Captures again and again, while earlier work still runs."""
    import torch

    model = torch.nn.Sequential(*(torch.nn.Linear(2048, 2048) for _ in range(8))).cuda().requires_grad_(False)
    batch = torch.randn(2048, 2048, device="cuda")
    expected = model(batch)
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        model(batch)
    for _ in range(10):
        graph = torch.cuda.CUDAGraph()
        model(batch)
        with torch.cuda.stream(side):
            graph.capture_begin()
            output = model(batch)
            time.sleep(0.03)
            graph.capture_end()
        for _ in range(10):
            graph.replay()
        torch.testing.assert_close(output, expected)
        # Freed during the next capture, it would become a free node there, which only one replay can pass.
        del output


def torch_forked_loaders():
    import torch

    total = torch.zeros(1, device="cuda")
    loader = torch.utils.data.DataLoader(
        range(1000), batch_size=10, num_workers=4, pin_memory=True, multiprocessing_context="fork"
    )
    for _ in range(2):
        for batch in loader:
            total += batch.cuda().sum()
    assert total.item() == 2 * sum(range(1000))
    fill(lambda: torch.empty(BLOCK, dtype=torch.uint8, device="cuda"), torch.OutOfMemoryError)


def torch_nccl():
    import torch
    import torch.distributed as distributed

    os.environ |= {"NCCL_CUMEM_ENABLE": "1", "NCCL_CUMEM_HOST_ENABLE": "1", "NCCL_SOCKET_IFNAME": "lo"}
    distributed.init_process_group("nccl", store=distributed.HashStore(), rank=0, world_size=1)
    values = torch.ones(1 << 20, device="cuda")
    distributed.all_reduce(values)
    assert values.sum().item() == 1 << 20
    distributed.destroy_process_group()


def cupy_arrays():
    import cupy

    assert cupy.cuda.Device().mem_info[1] == LIMIT
    assert int((cupy.arange(1000) * 2).sum()) == 999_000
    fill(lambda: cupy.zeros(BLOCK, cupy.uint8), cupy.cuda.memory.OutOfMemoryError)


def jax_arrays():
    import jax
    import jax.numpy as jnp

    (device,) = jax.devices("gpu")
    assert LIMIT / 2 < device.memory_stats()["bytes_limit"] < LIMIT
    assert float(jax.jit(lambda x: (x @ x).sum())(jnp.ones((64, 64)))) == 64**3
    assert jnp.ones(2 * BLOCK, jnp.uint8)[-1] == 1


def triton_kernel():
    import torch

    from tests.gpu.triton_kernels import double

    values = torch.arange(1 << 20, device="cuda")
    double[(1024,)](values, WIDTH=1024)
    assert torch.equal(values.cpu(), 2 * torch.arange(1 << 20))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
