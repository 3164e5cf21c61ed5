"""Runs workload.c on private simulated machines, under each contender."""

import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from hami.agent.control.files import CardLimit, write_slice
from hami.smoke.kernels import PTX_PATH
from shim import build as shim_build
from simulator.machine import Machine

MEMORY_LIMIT = 64 << 30
TIMEOUT_SECONDS = 300


class Contender(Enum):
    NO_SHIM = "no shim"
    SHIM = "shim"
    HAMI_CORE = "HAMi-core"


def limited(contender: Contender, library: Path | None, directory: Path, uuid: str, cores: int) -> dict[str, str]:
    """A memory limit and, unless `cores` is 0, a forced core limit, each given as its device plugin gives it."""
    policy = "force" if cores else "default"
    if contender is Contender.NO_SHIM or library is None:
        return {}
    if contender is Contender.SHIM:
        write_slice(directory, [CardLimit(uuid, MEMORY_LIMIT, cores)], policy)
        return {"LD_PRELOAD": str(shutil.copy(library, directory))}
    return {
        "LD_PRELOAD": str(library),
        "CUDA_REDIRECT": str(library),
        "CUDA_DEVICE_MEMORY_LIMIT_0": str(MEMORY_LIMIT),
        "CUDA_DEVICE_SM_LIMIT": str(cores),
        "CUDA_DEVICE_MEMORY_SHARED_CACHE": str(directory / "region.cache"),
        "GPU_CORE_UTILIZATION_POLICY": policy,
        "LIBCUDA_LOG_LEVEL": "0",
    }


@dataclass(frozen=True)
class Container:
    directory: Path
    workload: Path
    env: Mapping[str, str]

    def start(self, *arguments: object) -> subprocess.Popen[str]:
        command = [str(part) for part in (self.workload, PTX_PATH, *arguments)]
        return subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def measure(self, *arguments: object) -> float:
        return figure_of(self.start(*arguments))


def figure_of(process: subprocess.Popen[str]) -> float:
    """The one number that a workload prints."""
    try:
        output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
    finally:
        process.kill()
    if process.returncode:
        raise RuntimeError(f"{process.args!r} ended with status {process.returncode}:\n{errors}")
    return float(output)


class Rig:
    def __init__(self, directory: Path, hami_core: Path | None) -> None:
        self.directory = directory
        self.hami_core = hami_core
        self.contenders = [each for each in Contender if hami_core or each is not Contender.HAMI_CORE]
        self.shim = directory / "libvgpu.so"
        self.workload = directory / "workload"
        shim_build.build(self.shim, shim_build.host_arch())
        source, driver = Path(__file__).with_name("workload.c"), self.machine().library_dir / "libcuda.so.1"
        compiler = shim_build.compiler(shim_build.host_arch())
        subprocess.run([*compiler, "-O2", "-o", self.workload, source, driver, "-lpthread"], check=True)

    def new_directory(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.directory))

    def machine(self, context_ms: int = 0) -> Machine:
        return Machine.create(self.new_directory(), ["A100-80GB"], context_ms=context_ms)

    def container(self, contender: Contender, machine: Machine, cores: int = 0) -> Container:
        directory = self.new_directory()
        library = self.hami_core if contender is Contender.HAMI_CORE else self.shim
        env = limited(contender, library, directory, machine.uuids[0], cores)
        return Container(directory, self.workload, machine.env | env)

    def interleaved(self, rounds: int, measure: Callable[[Contender], float]) -> dict[Contender, float]:
        """Each contender's median. They take turns, so that a busy host disturbs all alike."""
        turns = [{contender: measure(contender) for contender in self.contenders} for _ in range(rounds)]
        return {contender: statistics.median(turn[contender] for turn in turns) for contender in self.contenders}
