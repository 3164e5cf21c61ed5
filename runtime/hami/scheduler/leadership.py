"""Following the Lease of the kube-scheduler in this pod."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import NamedTuple

from ..kube.client import NOT_FOUND, ApiError, Client, get_if_present, pod_path

log = logging.getLogger(__name__)

LEASE = "hami-scheduler"
ROLE_LABEL = "hami.io/scheduler-role"
_POLL_SECONDS = 1
# Far below the Lease's 15 seconds, so no other replica can have taken it from a running kube-scheduler meanwhile.
_TRUST_SECONDS = 5
# For the last leader's binds that are still on their way.
_HANDOVER_SECONDS = 1


class NotLeading(Exception):
    pass


class _Term(NamedTuple):
    holder: str
    began: str

    def handover_left(self) -> float:
        """Our own kube-scheduler wrote the time, so it is by our clock."""
        age = time.time() - datetime.fromisoformat(self.began).timestamp() if self.began else 0
        return _HANDOVER_SECONDS - min(max(age, 0), _HANDOVER_SECONDS)


class Leadership:
    def __init__(self, client: Client, namespace: str, pod_name: str, catch_up: Callable[[], Awaitable[None]]) -> None:
        self._client = client
        self._namespace = namespace
        self._pod_name = pod_name
        self._catch_up = catch_up
        self._caught_up_in: _Term | None = None
        self._trusted_until = 0.0
        self._checking = asyncio.Lock()

    @property
    def is_leading(self) -> bool:
        return time.monotonic() < self._trusted_until

    async def confirm(self) -> None:
        """Returns only when this replica leads, and has read the whole cluster since its term began."""
        if not self.is_leading:
            async with self._checking:
                if not self.is_leading:
                    await self.check()
            if not self.is_leading:
                raise NotLeading(f"{self._pod_name} does not hold the Lease {self._namespace}/{LEASE}")

    async def run(self) -> None:
        labelled = ""
        while True:
            try:
                async with self._checking:
                    await self.check()
                if (role := "leader" if self.is_leading else "follower") != labelled:
                    await self._label(role)
                    labelled = role
            except ApiError as error:
                log.warning("cannot follow the Lease: %s", error)
            await asyncio.sleep(_POLL_SECONDS)

    async def check(self) -> None:
        asked = time.monotonic()
        term = await self._own_term()
        if term and term != self._caught_up_in:
            self._trusted_until = 0
            await asyncio.sleep(term.handover_left())
            await self._catch_up()
            self._caught_up_in = term
            log.info("leading, and caught up")
            await self.check()
        else:
            self._trusted_until = asked + _TRUST_SECONDS if term else 0

    async def _own_term(self) -> _Term | None:
        path = f"/apis/coordination.k8s.io/v1/namespaces/{self._namespace}/leases/{LEASE}"
        lease = await get_if_present(self._client, path)
        if lease is None:
            return None
        holder = lease["spec"].get("holderIdentity") or ""
        is_ours = holder.partition("_")[0] == self._pod_name
        return _Term(holder, lease["spec"].get("acquireTime", "")) if is_ours else None

    async def _label(self, role: str) -> None:
        """The metrics Service selects the leader. Through the status, which cannot change what a pod runs."""
        try:
            path = f"{pod_path(self._namespace, self._pod_name)}/status"
            await self._client.patch(path, {"metadata": {"labels": {ROLE_LABEL: role}}})
        except ApiError as error:
            if error.status != NOT_FOUND:
                raise
