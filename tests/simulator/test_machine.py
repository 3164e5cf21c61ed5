"""Cards, device access and the driver's versions."""

import re

import pytest

from simulator.host import kernel_module
from simulator.machine import Machine


def test_a_card_whose_device_node_is_missing_is_invisible(machine, run, nvidia_smi):
    (machine.root / "dev/nvidia0").unlink()
    assert nvidia_smi("-L").stdout == f"GPU 0: NVIDIA H100 80GB HBM3 (UUID: {machine.uuids[1]})\n"
    assert run("print(*cuda.uuids())") == machine.uuids[1]


def test_cuda_visible_devices_reorders_cuda_but_not_nvml(machine, run):
    code = "from hami.smoke.libraries import Nvml; print(*cuda.uuids(), *Nvml().total_memory_by_uuid())"
    seen = run(code, CUDA_VISIBLE_DEVICES=f"{machine.uuids[1]},0")
    assert seen.split() == [*reversed(machine.uuids), *machine.uuids]


def test_nvidia_smi_fails_when_the_driver_is_not_loaded(machine, nvidia_smi):
    kernel_module.unload(machine.root)
    result = nvidia_smi()
    assert result.returncode == 9
    assert "couldn't communicate with the NVIDIA driver" in result.stdout


@pytest.mark.parametrize("arguments", [["-q"], ["topo"], ["--query-gpu=uuid"], ["--query-gpu=uuid", "--format=xml"]])
def test_nvidia_smi_refuses_what_it_does_not_simulate(nvidia_smi, arguments):
    assert nvidia_smi(*arguments).returncode == 2


def test_nvml_writes_nothing_and_works_wherever_the_machine_is_mounted(machine, nvidia_smi):
    moved = Machine(machine.root.rename(machine.root.with_name("driver-root")))
    assert nvidia_smi("--query-gpu=uuid", "--format=csv,noheader", on=moved).stdout.split() == moved.uuids
    assert (moved.root / "run/nvidia-simulator/state").stat().st_blocks == 0


def test_the_older_driver_lacks_newer_entry_points_and_still_works(tmp_path, run, nvidia_smi):
    older = Machine.create(tmp_path / "older", ["T4"], older_driver=True)
    names = ["cuMemCreate", "cuLaunchKernel_ptsz", "cuGetProcAddress", "cuMemAllocAsync", "cuCtxCreate_v3"]
    assert run(f"print(*(name for name in {names} if hasattr(cuda.library, name)))", on=older).split() == names[:2]
    query = nvidia_smi("--query-gpu=driver_version,memory.total", "--format=csv,noheader", on=older)
    assert query.stdout == "450.248.02, 15360 MiB\n"


def test_a_context_takes_the_configured_time_and_memory(tmp_path, run):
    slow = Machine.create(tmp_path / "slow", ["T4"], context_ms=100, context_mib=50)
    code = """
        start = time.monotonic()
        cuda.call("cuCtxCreate_v2", byref(ctypes.c_void_p()), 0, 0)
        free, total = cuda.free_and_total()
        print(time.monotonic() - start >= 0.1, (total - free) >> 20)
    """
    assert run(code, on=slow) == "True 100"


@pytest.mark.parametrize("library", ["libcuda.so.1", "libnvidia-ml.so.1"])
def test_the_libraries_need_no_glibc_newer_than_2_17(machine, library):
    versions = set(re.findall(rb"GLIBC_2\.(\d+)", (machine.library_dir / library).read_bytes()))
    assert max(map(int, versions)) <= 17


@pytest.mark.parametrize(
    ("card", "line"),
    [
        ("A100", "NVIDIA A100-SXM4-40GB, 40960 MiB, 8.0"),
        ("B200", "NVIDIA B200, 183359 MiB, 10.0"),
        ("custom:NVIDIA A10G:23028", "NVIDIA A10G, 23028 MiB, 8.6"),
        ("GB10", "NVIDIA GB10, [N/A], 12.1"),
    ],
)
def test_card_profiles(tmp_path, run, nvidia_smi, card, line):
    other = Machine.create(tmp_path / "other", [card])
    query = nvidia_smi("--query-gpu=name,memory.total,compute_cap", "--format=csv,noheader", on=other)
    assert query.stdout == f"{line}\n"
    assert run("print(*cuda.uuids())", on=other) == other.uuids[0]


def test_a_machine_may_have_a_driver_and_no_card(tmp_path, nvidia_smi):
    assert nvidia_smi(on=Machine.create(tmp_path / "empty", [])).stdout == "No devices were found\n"


def test_a_reader_finds_reinstalled_cards_only_by_starting_afresh(machine, nvml):
    assert nvml("first = card(0)") is None
    machine.reinstall(["L40S"])
    assert nvml("nvmlDeviceGetName(first)") == "GPU is lost"
    assert nvml("nvmlShutdown(); nvmlInit()") is None
    assert nvml("nvmlDeviceGetCount(), nvmlDeviceGetName(card(0))") == (1, "NVIDIA L40S")


def test_a_library_that_was_loaded_before_a_driver_change_no_longer_starts(machine, nvml, nvidia_smi):
    assert nvml("nvmlShutdown()") is None
    machine.reinstall(["T4"], "570.172.08")
    assert "version mismatch" in nvml("nvmlInit()")
    assert nvidia_smi("--query-gpu=driver_version", "--format=csv,noheader").stdout == "570.172.08\n"
    assert not list(machine.library_dir.glob("*.580.*"))
