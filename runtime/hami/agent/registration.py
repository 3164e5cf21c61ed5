"""Telling the scheduler about this node's cards."""

import asyncio
import logging
import socket
from collections.abc import Iterable
from contextlib import suppress

from ..kube.client import ApiError, Client
from ..kube.mirror import Mirror
from ..model.cards import REGISTER_ANNOTATION, encode_cards
from ..model.nodes import LINKS_ANNOTATION, encode_links
from ..model.objects import Object, annotations_of
from ..model.shims import OTHER_SHIMS_ANNOTATION, encode_other_shims
from .inventory import Inventory

log = logging.getLogger(__name__)

_CHECK_SECONDS = 2


class Registration:
    """Writes the annotations whenever the Node's differ, as after the Node was deleted and created again."""

    def __init__(self, client: Client, node: str, inventory: Inventory, on_other_shims: Iterable[str]) -> None:
        self.written = asyncio.Event()
        self._client = client
        self._node = node
        self._inventory = inventory
        self._other_shims = encode_other_shims(socket.gethostname(), on_other_shims)
        self._current = Mirror(client, "/api/v1/nodes", f"metadata.name={node}", _ours)

    async def run(self) -> None:
        lasting = {LINKS_ANNOTATION: encode_links(self._inventory.links), OTHER_SHIMS_ANNOTATION: self._other_shims}
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._current.run())
            await self._current.loaded.wait()
            while True:
                changed = self._inventory.changed
                wanted = {REGISTER_ANNOTATION: encode_cards(self._inventory.cards), **lasting}
                try:
                    if wanted not in self._current.items.values():
                        await self._client.patch(f"/api/v1/nodes/{self._node}", {"metadata": {"annotations": wanted}})
                    self.written.set()
                except ApiError as error:
                    log.warning("cannot register the cards, trying again: %s", error)
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), _CHECK_SECONDS)


def _ours(node: Object) -> dict[str, str | None]:
    return {
        key: annotations_of(node).get(key) for key in (REGISTER_ANNOTATION, LINKS_ANNOTATION, OTHER_SHIMS_ANNOTATION)
    }
