"""Real use of the cards, by NVML, and whose it is, by cgroup. No tenant can write to either source."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pynvml

from ..discovery import UNSUPPORTED, handles
from .holders import Holder, find_holder

log = logging.getLogger(__name__)


class Process(NamedTuple):
    holder: Holder | None  # None if it ended before it could be looked up.
    memory_bytes: int = 0
    busy_percent: float = 0  # Since the previous reading.
    computes: bool = True  # It has a CUDA context. Otherwise it draws, or has just ended.


class Reading(NamedTuple):
    processes: dict[int, Process]  # By host PID.
    elapsed_ns: int
    knows_busy_time: bool = True


class Meters:
    """Call `measure` about once a second, once the cards have been discovered."""

    def __init__(self, proc: Path) -> None:
        self._meters: defaultdict[str, _Meter] = defaultdict(lambda: _Meter(proc))
        self._failures: dict[str, int] = {}

    def measure(self, uuids: Iterable[str]) -> dict[str, Reading]:
        """Leaves out the cards that do not answer."""
        readings, failures = {}, {}
        for uuid in uuids:
            try:
                readings[uuid] = self._meters[uuid].read(handles[uuid])
            except pynvml.NVMLError as error:
                del self._meters[uuid]
                failures[uuid] = error.value
                if self._failures.get(uuid) != error.value:
                    outcome = "its use is not checked and its core limits apply"
                    log.warning("NVML cannot read card %s (%s), so %s; check nvidia-smi", uuid, error, outcome)
        self._failures = failures
        return readings


class _Meter:
    def __init__(self, proc: Path) -> None:
        self._proc = proc
        self._read_at_ns = time.monotonic_ns()
        self._last_sample_us = time.time_ns() // 1000
        self._holders: dict[int, Holder | None] = {}

    def read(self, handle: Any) -> Reading:
        computing = _memory_of(pynvml.nvmlDeviceGetComputeRunningProcesses(handle))
        # A process that both draws and computes is in both lists, with the same memory.
        memory = _drawing(handle) | computing
        known_busy = self._busy_percents(handle)
        busy, now = known_busy or {}, time.monotonic_ns()
        elapsed_ns, self._read_at_ns = now - self._read_at_ns, now
        # A process that has just ended is gone from `proc`, but its last work is still its container's.
        self._holders = {pid: self._holders.get(pid) or find_holder(self._proc, pid) for pid in memory.keys() | busy}
        processes = {
            pid: Process(holder, memory.get(pid, 0), busy.get(pid, 0), pid in computing)
            for pid, holder in self._holders.items()
        }
        return Reading(processes, elapsed_ns, known_busy is not None)

    def _busy_percents(self, handle: Any) -> dict[int, float] | None:
        """None if the card cannot tell."""
        try:
            samples = pynvml.nvmlDeviceGetProcessUtilization(handle, self._last_sample_us)
        except pynvml.NVMLError as error:
            if error.value == pynvml.NVML_ERROR_NOT_SUPPORTED:
                return None
            # pynvml also raises for a success that brings no samples.
            if error.value not in (pynvml.NVML_SUCCESS, pynvml.NVML_ERROR_NOT_FOUND):
                raise
            samples = []
        self._last_sample_us = max((sample.timeStamp for sample in samples), default=time.time_ns() // 1000)
        percents = defaultdict(list)
        for sample in samples:
            percents[sample.pid].append(sample.smUtil)
        return {pid: fmean(values) for pid, values in percents.items()}


def _drawing(handle: Any) -> dict[int, int]:
    """The shim cannot refuse Vulkan's and OpenGL's memory."""
    try:
        return _memory_of(pynvml.nvmlDeviceGetGraphicsRunningProcesses(handle))
    except UNSUPPORTED:
        return {}


def _memory_of(processes: Iterable[Any]) -> dict[int, int]:
    return {process.pid: process.usedGpuMemory for process in processes if process.usedGpuMemory is not None}
