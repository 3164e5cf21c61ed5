"""Setting the scene straight in etcd, which takes seconds where the API takes minutes."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from itertools import islice

import msgspec

from hami.model.objects import Object

from .api import Api

BATCH = 128  # etcd's limit for a transaction
FOLDERS = {"Node": "/registry/minions", "Pod": "/registry/pods"}

Entry = tuple[bytes, bytes]


class Store:
    def __init__(self, gateway: Api) -> None:
        self._gateway = gateway

    async def add(self, objects: Iterable[Object]) -> None:
        await self._put((_key(item), msgspec.json.encode(item)) for item in objects)

    async def save_pods(self, namespace: str) -> list[Entry]:
        answer = await self._gateway.call("POST", "/v3/kv/range", _pods_in(namespace))
        return [(b64decode(entry["key"]), b64decode(entry["value"])) for entry in answer["kvs"]]

    async def restore_pods(self, namespace: str, saved: Iterable[Entry]) -> None:
        await self._gateway.send("POST", "/v3/kv/deleterange", _pods_in(namespace))
        await self._put(saved)

    async def _put(self, entries: Iterable[Entry]) -> None:
        puts = ({"requestPut": {"key": _text(key), "value": _text(value)}} for key, value in entries)
        while batch := list(islice(puts, BATCH)):
            await self._gateway.send("POST", "/v3/kv/txn", {"success": batch})


def _key(item: Object) -> bytes:
    metadata = item["metadata"]
    return "/".join(filter(None, (FOLDERS[item["kind"]], metadata.get("namespace"), metadata["name"]))).encode()


def _pods_in(namespace: str) -> Object:
    folder = f"{FOLDERS['Pod']}/{namespace}".encode()
    return {"key": _text(folder + b"/"), "range_end": _text(folder + b"0")}  # "0" follows "/"


def _text(data: bytes) -> str:
    return b64encode(data).decode()
