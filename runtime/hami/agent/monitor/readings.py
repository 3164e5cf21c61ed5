"""What NVML says of the cards."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pynvml

from ...model.vocabulary import WHOLE
from ..control.usage import CardMeter, CardUsage
from ..discovery import UNSUPPORTED, handles
from .holders import Holder, find_holder

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Use:
    memory_bytes: int = 0
    busy_percent: float = 0


@dataclass(frozen=True, slots=True)
class Reading:
    uses: dict[Holder, Use]
    knows_busy_time: bool


class SharedMeter:
    """Asks NVML once a tick, and repeats its answer to the feedback loop."""

    def __init__(self, uuid: str) -> None:
        self._uuid = uuid
        self._meter = CardMeter(uuid, handles.__getitem__)
        self._measured_at_ns = time.monotonic_ns()
        self._usage: CardUsage | None = None
        self._failure: int = pynvml.NVML_ERROR_NOT_FOUND
        self._holders: dict[int, Holder] = {}

    def read(self) -> CardUsage:
        if self._usage is None:
            raise pynvml.NVMLError(self._failure)
        return self._usage

    def measure(self, proc: Path) -> Reading | None:
        try:
            usage = self._meter.read()
            # A process that both draws and computes is in both lists, with the same memory.
            memory = self._graphics_memory() | usage.memory_bytes
        except pynvml.NVMLError as error:
            if self._usage or error.value != self._failure:
                log.warning("NVML cannot read card %s (%s), so its use is not checked", self._uuid, error)
            self._usage, self._failure, self._holders = None, error.value, {}
            return None
        now, busy_ns = time.monotonic_ns(), usage.busy_ns or {}
        elapsed_ns, self._measured_at_ns, self._usage = now - self._measured_at_ns, now, usage
        self._holders = {
            pid: holder
            for pid in memory.keys() | busy_ns.keys()
            if (holder := self._holders.get(pid) or find_holder(proc, pid))
        }
        uses = {holder: Use() for holder in self._holders.values()}
        for pid, holder in self._holders.items():
            uses[holder].memory_bytes += memory.get(pid, 0)
            uses[holder].busy_percent += WHOLE * busy_ns.get(pid, 0) / elapsed_ns
        return Reading(uses, usage.busy_ns is not None)

    def _graphics_memory(self) -> dict[int, int]:
        """The shim cannot refuse Vulkan's and OpenGL's."""
        try:
            processes = pynvml.nvmlDeviceGetGraphicsRunningProcesses(handles[self._uuid])
        except UNSUPPORTED:
            return {}
        return {process.pid: process.usedGpuMemory or 0 for process in processes}


class Meters:
    def __init__(self, proc: Path) -> None:
        self._proc = proc
        self._meters: dict[str, SharedMeter] = {}

    def of(self, uuid: str) -> SharedMeter:
        if uuid not in self._meters:
            self._meters[uuid] = SharedMeter(uuid)
        return self._meters[uuid]

    def measure(self, uuids: Iterable[str]) -> dict[str, Reading]:
        """Leaves out the cards that do not answer."""
        return {uuid: reading for uuid in uuids if (reading := self.of(uuid).measure(self._proc))}


@dataclass(slots=True)
class Totals:
    """None where the card cannot tell."""

    memory_bytes: int | None = None
    busy_percent: int | None = None
    memory_busy_percent: int | None = None


def read_totals(uuid: str) -> Totals:
    totals = Totals()
    with suppress(pynvml.NVMLError):
        totals.memory_bytes = pynvml.nvmlDeviceGetMemoryInfo(handles[uuid]).used
    with suppress(pynvml.NVMLError):
        rates = pynvml.nvmlDeviceGetUtilizationRates(handles[uuid])
        totals.busy_percent, totals.memory_busy_percent = rates.gpu, rates.memory
    return totals
