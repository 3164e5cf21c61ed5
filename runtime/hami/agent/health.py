"""Noticing faulty cards, and their recovery."""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

import pynvml

from ..model.preferences import split_list
from .discovery import handles, trouble_with

# A program's own errors, after which the card is as good as before.
_APPLICATION_XIDS = frozenset({13, 31, 43, 45, 68, 109})
_EVERY_XID = frozenset({"all", "xids"})


@dataclass(frozen=True)
class XidFilter:
    """By the variables that NVIDIA's and HAMi's plugins take."""

    disabled: frozenset[str] = frozenset()
    enabled: frozenset[str] = frozenset()

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "XidFilter":
        names = ("DP_DISABLE_HEALTHCHECKS", "DP_ENABLE_HEALTHCHECKS")
        return cls(*(frozenset(split_list(environment.get(name, "").lower())) for name in names))

    def counts(self, xid: int) -> bool:
        names = _EVERY_XID | {str(xid)}
        return bool(names & self.enabled) or not (xid in _APPLICATION_XIDS or names & self.disabled)


class HealthProbe:
    def __init__(self, uuids: Collection[str], xids: XidFilter, quiet_seconds: float) -> None:
        self._uuids = uuids
        self._filter = xids
        self._quiet_seconds = quiet_seconds
        self._last_xid: dict[str, tuple[int, float]] = {}
        self._unwatched = set(uuids)
        self._events = None
        with suppress(pynvml.NVMLError):
            self._events = pynvml.nvmlEventSetCreate()
        self._watch()

    def faults(self) -> dict[str, str]:
        """What is wrong with each faulty card now. Blocks in the driver, so call it in a thread."""
        self._read_xids()
        now, faults = time.monotonic(), {}
        for uuid in self._uuids:
            xid, at = self._last_xid.get(uuid, (0, -float("inf")))
            if trouble := trouble_with(uuid):
                faults[uuid] = f"does not answer ({trouble})"
                self._unwatched.add(uuid)  # A card that comes back has forgotten our registration.
            elif now - at < self._quiet_seconds:
                faults[uuid] = f"reported Xid {xid}"
            elif _awaits_reset(uuid):
                faults[uuid] = "needs a reset or a reboot"
        self._watch()
        return faults

    def _watch(self) -> None:
        for uuid in list(self._unwatched) if self._events else ():
            with suppress(pynvml.NVMLError):
                with suppress(pynvml.NVMLError_NotSupported):
                    pynvml.nvmlDeviceRegisterEvents(handles[uuid], pynvml.nvmlEventTypeXidCriticalError, self._events)
                self._unwatched.discard(uuid)

    def _read_xids(self) -> None:
        """Until none is left, which NVML reports as a time-out. A card can send them without end."""
        for _ in range(100 if self._events else 0):
            try:
                event = pynvml.nvmlEventSetWait_v2(self._events, 0)
            except pynvml.NVMLError:
                return
            # By handle, since a lost card no longer tells its UUID.
            for uuid in self._uuids if self._filter.counts(event.eventData) else ():
                if bytes(handles[uuid]) == bytes(event.device):
                    self._last_xid[uuid] = (event.eventData, time.monotonic())


def _awaits_reset(uuid: str) -> bool:
    """Drivers from 570 on say so themselves."""
    with suppress(pynvml.NVMLError):
        (action,) = pynvml.nvmlDeviceGetFieldValues(handles[uuid], [pynvml.NVML_FI_DEV_GET_GPU_RECOVERY_ACTION])
        return bool(action.nvmlReturn == pynvml.NVML_SUCCESS and action.value.uiVal)
    return False
