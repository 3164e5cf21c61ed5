"""Keeping the overuse report on this node's Node object."""

import asyncio
import logging
import time
from collections.abc import Iterable
from contextlib import suppress

from ...kube.client import ApiError, Client
from ...model.overuse import OVERUSE_ANNOTATION, RENEWAL_SECONDS, Offender, OveruseReport, encode_report
from .accounts import Account

log = logging.getLogger(__name__)


class Reporter:
    def __init__(self, client: Client, node: str) -> None:
        self._client = client
        self._node = node
        self._report = OveruseReport(0, ())
        self._has_news = asyncio.Event()

    def name(self, accounts: Iterable[Account]) -> None:
        """The report bears the time of this call, so it goes stale if measuring stops."""
        offenders = {one.pod.uid: Offender(one.pod.uid, one.pod.namespace, one.pod.name, str(one)) for one in accounts}
        if offenders.keys() != {offender.uid for offender in self._report.offenders}:
            self._has_news.set()
        self._report = OveruseReport(int(time.time()), tuple(offenders.values()))

    async def run(self) -> None:
        """Begins by removing what an earlier agent may have left."""
        while True:
            self._has_news.clear()
            text = encode_report(self._report) if self._report.offenders else None
            patience = RENEWAL_SECONDS if text else None
            try:
                change = {"metadata": {"annotations": {OVERUSE_ANNOTATION: text}}}
                await self._client.patch(f"/api/v1/nodes/{self._node}", change)
            except ApiError as error:
                log.warning("cannot write %s, trying again: %s", OVERUSE_ANNOTATION, error)
                patience = RENEWAL_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), patience)
