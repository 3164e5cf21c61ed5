"""The smoke program as the Job runs it, on the simulator."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hami.agent.control.files import CardLimit, write_slice
from shim import build as shim_build
from simulator.host import kernel_module
from simulator.machine import Machine


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "libvgpu.so"
    shim_build.build(library, shim_build.host_arch())
    return library


@pytest.fixture
def machine(tmp_path):
    return Machine.create(tmp_path / "node", ["H100"])


@pytest.fixture
def sliced(shim, tmp_path):
    """The environment of a container with 1024 MiB and 25 cores of each of a machine's cards."""

    def environment(machine):
        directory = tmp_path / "vgpu"
        directory.mkdir()
        write_slice(directory, [CardLimit(uuid, 1024 << 20, 25) for uuid in machine.uuids])
        return {**machine.env, "LD_PRELOAD": shutil.copy(shim, directory)}

    return environment


def smoke(env, *arguments, memory_mib=1024):
    # -S: the program may use nothing but the standard library.
    command = [sys.executable, "-S", "-m", "hami.smoke", "--memory-mib", str(memory_mib), *arguments]
    result = subprocess.run(command, env=env, cwd=Path(__file__).parents[2] / "runtime", capture_output=True, text=True)
    lines = result.stdout.splitlines()
    assert result.returncode == (0 if lines[-1:] == ["Test PASSED"] else 1), result.stderr
    return lines


def test_it_passes_in_a_slice_and_says_that_no_kernel_ran(machine, sliced):
    lines = smoke(sliced(machine))
    assert (lines[0], lines[-1]) == (f"cards: {machine.uuids[0]}", "Test PASSED")
    assert "vector addition: not run, because the simulated driver executes no kernel" in lines


def test_it_fails_without_the_shim(machine):
    assert smoke(machine.env)[-1].startswith("Test FAILED: cuDeviceTotalMem shows 81079 MiB, not the limit of 1024 MiB")


def test_it_fails_under_another_limit(machine, sliced):
    assert "shows 1024 MiB, not the limit of 2048 MiB" in smoke(sliced(machine), memory_mib=2048)[-1]


def test_it_fails_on_a_card_that_was_not_granted(machine, sliced):
    env = sliced(machine)
    refusal = f"Test FAILED: CUDA shows {machine.uuids[0]}, but the grant is GPU-other"
    assert smoke(env, "--cards", "GPU-other")[-1] == refusal
    assert smoke({**env, "NVIDIA_VISIBLE_DEVICES": "GPU-other"})[-1] == refusal


def test_a_second_card_passes_only_when_it_was_granted(tmp_path, sliced):
    machine = Machine.create(tmp_path / "node", ["T4", "L40S"])
    env = sliced(machine)
    assert smoke({**env, "NVIDIA_VISIBLE_DEVICES": ",".join(machine.uuids)})[-1] == "Test PASSED"
    assert smoke({**env, "NVIDIA_VISIBLE_DEVICES": "all"})[-1].endswith("but the grant is one card")
    assert smoke({**env, "CUDA_VISIBLE_DEVICES": "0"}, "--cards", machine.uuids[0])[-1].startswith(
        "Test FAILED: NVML shows"
    )


def test_it_fails_when_the_driver_does_not_start(machine):
    kernel_module.unload(machine.root)
    assert smoke(machine.env) == ["Test FAILED: cuInit returned CUDA_ERROR_NO_DEVICE"]


def test_the_core_check_passes_under_a_forced_limit(machine, sliced):
    *_, check, verdict = smoke({**sliced(machine), "GPU_CORE_UTILIZATION_POLICY": "force"}, "--cores", "25")
    assert (check.partition(":")[0], verdict) == ("core limit", "Test PASSED")


def test_the_core_check_fails_when_more_is_taken(machine, sliced):
    assert smoke(sliced(machine), "--cores", "5")[-1].startswith("Test FAILED: a full load took")
