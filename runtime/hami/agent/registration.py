"""Telling the scheduler about this node's cards."""

import asyncio
import logging
from collections.abc import Sequence

from ..kube.client import ApiError, Client
from ..kube.mirror import Mirror
from ..model.cards import REGISTER_ANNOTATION, Card, encode_cards
from ..model.objects import annotations_of

log = logging.getLogger(__name__)

_CHECK_SECONDS = 2


class Registration:
    """Writes the annotation whenever the Node lacks it, as after the Node was deleted and created again."""

    def __init__(self, client: Client, node: str, cards: Sequence[Card]) -> None:
        self.written = asyncio.Event()
        self._client = client
        self._node = node
        self._text = encode_cards(cards)
        self._current = Mirror(
            client, "/api/v1/nodes", f"metadata.name={node}", lambda item: annotations_of(item).get(REGISTER_ANNOTATION)
        )

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._current.run())
            await self._current.loaded.wait()
            while True:
                try:
                    if self._text not in self._current.items.values():
                        change = {"metadata": {"annotations": {REGISTER_ANNOTATION: self._text}}}
                        await self._client.patch(f"/api/v1/nodes/{self._node}", change)
                    self.written.set()
                except ApiError as error:
                    log.warning("cannot register the cards, trying again: %s", error)
                await asyncio.sleep(_CHECK_SECONDS)
