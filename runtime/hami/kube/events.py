"""Events, written in the background at a pace that leaves the API server to our real work."""

import asyncio
import logging
import time
from collections import deque
from typing import NamedTuple, Protocol

from .client import ApiError, Client

log = logging.getLogger(__name__)

_PER_SECOND = 10
_LULL_SECONDS = 0.1
_MOST_QUEUED = 1000
_REPEAT_SECONDS = 300
_LONGEST_MESSAGE = 1000


class Subject(Protocol):
    @property
    def uid(self) -> str: ...
    @property
    def namespace(self) -> str: ...
    @property
    def name(self) -> str: ...


class _Event(NamedTuple):
    kind: str
    subject: Subject
    level: str
    reason: str
    message: str
    at: float


class Events:
    """Warnings go first. Good news waits for a lull, and a long burst drops the oldest of it."""

    def __init__(self, client: Client, component: str) -> None:
        self._client = client
        self._component = component
        self._warnings: deque[_Event] = deque(maxlen=_MOST_QUEUED)
        self._notes: deque[_Event] = deque(maxlen=_MOST_QUEUED)
        self._warned: dict[tuple[str, str, str], float] = {}
        self._has_work = asyncio.Event()

    def note(self, subject: Subject, reason: str, message: str, kind: str = "Pod") -> None:
        self._notes.append(_Event(kind, subject, "Normal", reason, message, time.time()))
        self._has_work.set()

    def warn(self, subject: Subject, reason: str, message: str, kind: str = "Pod") -> None:
        """A warning that was given in the last minutes is dropped."""
        now, key = time.time(), (subject.uid, reason, message)
        while self._warned and self._warned[oldest := next(iter(self._warned))] < now - _REPEAT_SECONDS:
            del self._warned[oldest]
        if key not in self._warned and len(self._warnings) < _MOST_QUEUED:
            self._warned[key] = now
            self._warnings.append(_Event(kind, subject, "Warning", reason, message, now))
            self._has_work.set()

    async def run(self) -> None:
        while True:
            await self._has_work.wait()
            self._has_work.clear()
            while queue := self._warnings or self._notes:
                if queue is self._warnings or abs(time.time() - queue[-1].at) >= _LULL_SECONDS:
                    await self._write(queue.popleft())
                await asyncio.sleep(1 / _PER_SECOND)

    async def _write(self, event: _Event) -> None:
        subject, at = event.subject, time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(event.at))
        involved = {"kind": event.kind, "namespace": subject.namespace, "name": subject.name, "uid": subject.uid}
        body = {
            "metadata": {"generateName": f"{subject.name}-"},
            "involvedObject": {"apiVersion": "v1", **involved},
            "type": event.level,
            "reason": event.reason,
            "message": event.message[:_LONGEST_MESSAGE],
            "source": {"component": self._component},
            "firstTimestamp": at,
            "lastTimestamp": at,
            "count": 1,
        }
        try:
            await self._client.create(f"/api/v1/namespaces/{subject.namespace or 'default'}/events", body)
        except ApiError as error:
            log.info("event %s for %s/%s was not written: %s", event.reason, subject.namespace, subject.name, error)
