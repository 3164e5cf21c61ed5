import sys

import pytest

from tests.gpu.workloads import LIMIT

EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
STREAM_ORDERED = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
WORKLOADS = {
    "libcudart": ("libcudart", {}),
    "torch-default": ("torch_allocator", {}),
    "torch-expandable": ("torch_allocator", EXPANDABLE),
    "torch-async": ("torch_allocator", STREAM_ORDERED),
    "torch-graphs": ("torch_graphs", {}),
    "torch-graphs-async": ("torch_graphs", STREAM_ORDERED),
    "torch-loaders": ("torch_forked_loaders", {}),
    "torch-nccl": ("torch_nccl", {}),
    "cupy": ("cupy_arrays", {}),
    "jax": ("jax_arrays", {}),
    "triton": ("triton_kernel", {}),
}


@pytest.mark.parametrize("name", WORKLOADS)
def test_it_works_within_memory_and_core_limits(node, name):
    workload, variables = WORKLOADS[name]
    container = node.container(LIMIT, cores=50, policy="force")

    result = container.run(sys.executable, "-m", "tests.gpu.workloads", workload, **variables)

    assert result.returncode == 0, result.stderr
    assert "not limited" not in result.stderr
