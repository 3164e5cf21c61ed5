"""What NVML and nvidia-smi report."""

import os
import subprocess
import time
import uuid

import pynvml
import pytest
from cuda.bindings import driver as cu

from tests.driver.calls import MIB, launch, ok


@pytest.fixture
def card():
    pynvml.nvmlInit()
    yield pynvml.nvmlDeviceGetHandleByUUID(f"GPU-{uuid.UUID(bytes=bytes(ok(cu.cuDeviceGetUuid(0)).bytes))}")
    pynvml.nvmlShutdown()


def memory_by_pid(card):
    return {process.pid: process.usedGpuMemory for process in pynvml.nvmlDeviceGetComputeRunningProcesses(card)}


def test_both_libraries_describe_the_same_card(card):
    assert pynvml.nvmlDeviceGetName(card).encode() == ok(cu.cuDeviceGetName(96, 0)).partition(b"\0")[0]
    assert pynvml.nvmlSystemGetCudaDriverVersion_v2() == ok(cu.cuDriverGetVersion())


def test_the_reserved_memory_is_hidden_from_cuda_and_counts_as_used_in_the_first_version(card, context):
    first, second = pynvml.nvmlDeviceGetMemoryInfo(card), pynvml.nvmlDeviceGetMemoryInfo(card, pynvml.nvmlMemory_v2)
    assert second.total == second.reserved + second.used + second.free
    assert second.total - second.reserved == ok(cu.cuDeviceTotalMem(0))
    assert (first.total, first.used, first.free) == (second.total, second.reserved + second.used, second.free)


def test_a_process_is_listed_with_its_memory_while_it_has_a_context(card, context):
    before = memory_by_pid(card)[os.getpid()]
    assert 100 * MIB <= before <= 700 * MIB
    ok(cu.cuMemAlloc(64 * MIB))
    assert memory_by_pid(card)[os.getpid()] == before + 64 * MIB
    assert pynvml.nvmlDeviceGetGraphicsRunningProcesses(card) == []
    ok(cu.cuDevicePrimaryCtxReset(0))
    assert os.getpid() not in memory_by_pid(card)


def test_a_busy_process_has_one_sample_stamped_by_the_wall_clock(card, spin):
    ok(launch(spin, 1500))
    time.sleep(0.3)
    since = time.time_ns() // 1000
    time.sleep(0.6)
    (sample,) = [each for each in pynvml.nvmlDeviceGetProcessUtilization(card, since) if each.pid == os.getpid()]
    assert sample.smUtil >= 90
    assert since < sample.timeStamp <= time.time_ns() // 1000
    assert pynvml.nvmlDeviceGetUtilizationRates(card).gpu >= 90


def test_no_sample_is_an_error(card):
    with pytest.raises(pynvml.NVMLError_NotFound):
        pynvml.nvmlDeviceGetProcessUtilization(card, time.time_ns() // 1000 + 10_000_000)


def nvidia_smi(*arguments):
    return subprocess.run(["nvidia-smi", *arguments], capture_output=True, text=True)


def test_nvidia_smi_formats(card):
    name, card_uuid = pynvml.nvmlDeviceGetName(card), pynvml.nvmlDeviceGetUUID(card)
    mib = pynvml.nvmlDeviceGetMemoryInfo(card).total // MIB
    query = ["-i", card_uuid, "--query-gpu=uuid,name,memory.total"]
    assert f": {name} (UUID: {card_uuid})\n" in nvidia_smi("-L").stdout
    assert f"MiB / {mib:6}MiB" in nvidia_smi().stdout
    assert (
        nvidia_smi(*query, "--format=csv").stdout == f"uuid, name, memory.total [MiB]\n{card_uuid}, {name}, {mib} MiB\n"
    )
    assert nvidia_smi(*query, "--format=csv,noheader,nounits").stdout == f"{card_uuid}, {name}, {mib}\n"


def test_nvidia_smi_errors():
    field, device = nvidia_smi("--query-gpu=colour", "--format=csv"), nvidia_smi("-i", "99")
    assert (field.returncode, field.stdout.strip()) == (2, 'Field "colour" is not a valid field to query.')
    assert (device.returncode, device.stdout.strip()) == (6, "No devices were found")
