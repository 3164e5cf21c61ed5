"""A local copy of a set of objects, kept by list and watch."""

import asyncio
import logging
from collections.abc import Callable
from typing import Generic, TypeVar

from ..model.objects import Object
from .client import ApiError, Client

log = logging.getLogger(__name__)
Item = TypeVar("Item")

_GONE = 410
_RETRY_SECONDS = 1


class Mirror(Generic[Item]):
    """Keeps `read(object)` by UID, and reports changes, those missed while the watch was down included."""

    def __init__(
        self,
        client: Client,
        path: str,
        field_selector: str,
        read: Callable[[Object], Item],
        on_change: Callable[[Item], None] = lambda _: None,
        on_remove: Callable[[Item], None] = lambda _: None,
    ) -> None:
        self.items: dict[str, Item] = {}
        self.loaded = asyncio.Event()
        self._client = client
        self._path = path
        self._query = {"fieldSelector": field_selector}
        self._read = read
        self._on_change = on_change
        self._on_remove = on_remove
        self._version = ""
        self._item_versions: dict[str, str | None] = {}
        self._reload_wanted = asyncio.Event()

    async def run(self) -> None:
        while True:
            self._reload_wanted.clear()
            self._version = ""
            async with asyncio.TaskGroup() as tasks:
                following = tasks.create_task(self._keep_up())
                await self._reload_wanted.wait()
                following.cancel()

    async def reload(self) -> None:
        """Returns once the copy is at least as new as this call. The watch starts again, so nothing older follows."""
        self.loaded.clear()
        self._reload_wanted.set()
        await self.loaded.wait()

    async def _keep_up(self) -> None:
        while True:
            try:
                if not self._version:
                    await self._load()
                await self._follow()
            except ApiError as error:
                if error.status:
                    self._version = ""
                if error.status != _GONE:
                    log.warning("cannot follow %s, trying again: %s", self._path, error)
                    await asyncio.sleep(_RETRY_SECONDS)

    async def fetch(self) -> tuple[dict[str, Item], str]:
        """The objects as they are now, and their resource version. The copy is left alone."""
        items, _, version = await self._list()
        return items, version

    async def _list(self) -> tuple[dict[str, Item], dict[str, str | None], str]:
        items: dict[str, Item] = {}
        versions: dict[str, str | None] = {}
        position = ""
        while True:
            page = await self._client.get(self._path, {**self._query, "limit": "500", "continue": position})
            for item in page["items"]:
                uid = item["metadata"]["uid"]
                version = versions[uid] = item["metadata"].get("resourceVersion")
                # Reading costs most of a relist, and few objects have changed.
                items[uid] = (
                    self.items[uid] if version and version == self._item_versions.get(uid) else self._read(item)
                )
            if not (position := page["metadata"].get("continue", "")):
                return items, versions, page["metadata"]["resourceVersion"]

    async def _load(self) -> None:
        current, versions, self._version = await self._list()
        for uid in self.items.keys() - current.keys():
            self._remove(uid)
        for uid, item in current.items():
            self._store(uid, item, versions[uid])
        if not self._reload_wanted.is_set():
            self.loaded.set()

    async def _follow(self) -> None:
        async for event in self._client.watch(self._path, {**self._query, "resourceVersion": self._version}):
            kind, item = event["type"], event["object"]
            if kind == "ERROR":
                raise ApiError(item["code"], item["message"])
            self._version = item["metadata"]["resourceVersion"]
            if kind == "DELETED":
                self._remove(item["metadata"]["uid"])
            elif kind != "BOOKMARK":
                self._store(item["metadata"]["uid"], self._read(item), self._version)

    def _store(self, uid: str, item: Item, version: str | None) -> None:
        self._item_versions[uid] = version
        if (known := self.items.get(uid)) is not item and known != item:
            self.items[uid] = item
            self._on_change(item)

    def _remove(self, uid: str) -> None:
        self._item_versions.pop(uid, None)
        if uid in self.items:
            self._on_remove(self.items.pop(uid))
