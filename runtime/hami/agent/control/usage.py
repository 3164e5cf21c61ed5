"""Real use of the cards, by NVML, and whose it is, by cgroup. No tenant can write to either source."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Protocol

import pynvml

_CONTAINER_ID = re.compile(r"\b[0-9a-f]{64}\b")
_PIDS = re.compile(r"^NSpid:.*\b(\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class Owner:
    container: str
    pid: int  # As the container knows it.


def find_owner(proc: Path, host_pid: int, containers: Container[str]) -> Owner | None:
    """None for a process that has ended, or that belongs to none of the containers."""
    try:
        cgroups = (proc / str(host_pid) / "cgroup").read_text(errors="replace")
        pids = _PIDS.search((proc / str(host_pid) / "status").read_text(errors="replace"))
    except OSError:
        return None
    # The outermost id counts: a tenant may be able to name the cgroups beneath its own.
    container = next((found for found in _CONTAINER_ID.findall(cgroups) if found in containers), None)
    return Owner(container, int(pids[1])) if container and pids else None


@dataclass(frozen=True)
class CardUsage:
    memory_bytes: dict[int, int]  # By host PID.
    busy_ns: dict[int, int] | None  # By host PID, since the previous reading. None if the card cannot tell.


class Meter(Protocol):
    def read(self) -> CardUsage: ...


class CardMeter:
    def __init__(self, uuid: str, handle_of: Callable[[str], object] = pynvml.nvmlDeviceGetHandleByUUID) -> None:
        self._uuid = uuid
        self._handle_of = handle_of
        self._read_at_ns = time.monotonic_ns()
        self._last_sample_us = time.time_ns() // 1000

    def read(self) -> CardUsage:
        handle = self._handle_of(self._uuid)
        processes = pynvml.nvmlDeviceGetComputeRunningProcesses(handle)
        memory = {process.pid: process.usedGpuMemory for process in processes if process.usedGpuMemory is not None}
        return CardUsage(memory, self._read_busy_time(handle))

    def _read_busy_time(self, handle: object) -> dict[int, int] | None:
        try:
            samples = pynvml.nvmlDeviceGetProcessUtilization(handle, self._last_sample_us)
        except pynvml.NVMLError as error:
            if error.value == pynvml.NVML_ERROR_NOT_SUPPORTED:
                return None
            # pynvml also raises for a success that brings no samples.
            if error.value not in (pynvml.NVML_SUCCESS, pynvml.NVML_ERROR_NOT_FOUND):
                raise
            samples = []
        now = time.monotonic_ns()
        elapsed, self._read_at_ns = now - self._read_at_ns, now
        self._last_sample_us = max((sample.timeStamp for sample in samples), default=time.time_ns() // 1000)
        percentages = defaultdict(list)
        for sample in samples:
            percentages[sample.pid].append(sample.smUtil)
        return {pid: round(fmean(values) / 100 * elapsed) for pid, values in percentages.items()}
