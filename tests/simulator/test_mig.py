"""Static MIG instances."""

import pytest

from simulator.machine import Machine

INSTANCE = "nvmlDeviceGetMigDeviceHandleByIndex(card(0), {})"


@pytest.fixture
def machine(tmp_path):
    return Machine.create(tmp_path / "node", ["A100:1g.5gb+3g.20gb", "H100", "T4"])


def test_nvml_lists_the_instances(machine, nvml):
    assert [nvml(f"nvmlDeviceGetMigMode(card({index}))") for index in range(3)] == [[1, 1], [0, 0], "Not Supported"]
    assert nvml("[nvmlDeviceGetMaxMigDeviceCount(card(index)) for index in range(3)]") == [7, 0, 0]
    assert nvml(f"second = {INSTANCE.format(1)}") is None
    assert nvml("nvmlDeviceGetName(second)") == "NVIDIA A100-SXM4-40GB MIG 3g.20gb"
    assert nvml("nvmlDeviceGetUUID(second)") == machine.mig_uuids[1]
    assert nvml("nvmlDeviceGetAttributes(second).gpuInstanceSliceCount") == 3
    assert nvml("nvmlDeviceGetUUID(nvmlDeviceGetDeviceHandleFromMigDeviceHandle(second))") == machine.uuids[0]
    assert nvml(INSTANCE.format(2)) == "Not Found"
    assert nvml("nvmlDeviceGetUtilizationRates(card(0))") == "Not Supported"


def test_a_container_with_one_instance_sees_it_and_its_memory_alone(machine, run, nvidia_smi):
    for name in ("nvidia1", "nvidia2", "nvidia-caps/nvidia-cap12", "nvidia-caps/nvidia-cap13"):
        (machine.root / "dev" / name).unlink()
    assert nvidia_smi("-L").stdout.splitlines() == [
        f"GPU 0: NVIDIA A100-SXM4-40GB (UUID: {machine.uuids[0]})",
        f"  MIG 3g.20gb     Device  0: (UUID: {machine.mig_uuids[1]})",
    ]
    assert "0MiB /  20096MiB" in nvidia_smi().stdout
    assert nvidia_smi("--query-gpu=memory.total", "--format=csv,noheader").stdout == "[Insufficient Permissions]\n"
    assert run("print(len(cuda.uuids()), cuda.free_and_total()[1] >> 20)") == "1 20096"


def test_instances_have_memory_of_their_own_and_their_card_reports_their_processes(machine, start, nvml):
    code = """
        print(*(cuda.library.cuMemAlloc_v2(byref(c_uint64()), c_size_t(4 << 30)) for _ in range(2)))
        input()
    """
    small, large = (start(code, CUDA_VISIBLE_DEVICES=uuid) for uuid in machine.mig_uuids)
    assert (small.stdout.readline(), large.stdout.readline()) == ("0 2\n", "0 0\n")
    listed = "[(p.pid, p.usedGpuMemory >> 30, p.gpuInstanceId) for p in nvmlDeviceGetComputeRunningProcesses({})]"
    assert nvml(listed.format("card(0)")) == [(small.pid, 4, 1), (large.pid, 8, 2)]
    assert nvml(listed.format(INSTANCE.format(1))) == [(large.pid, 8, 2)]
    assert nvml("nvmlDeviceGetMemoryInfo(card(0)).used >> 30") == 12
