"""The API server, for a client that expects it to die."""

import asyncio
import json
import ssl
from contextlib import asynccontextmanager, suppress

import aiohttp
from kubernetes.client import Configuration
from kubernetes.config import load_kube_config

_PAUSE_SECONDS = 0.5
_BROKEN = (aiohttp.ClientError, TimeoutError)


class Api:
    def __init__(self, session):
        self._session = session

    async def call(self, method, path, body=None, accept=()):
        """Asks until it works or gets one of the statuses in `accept`, which gives None."""
        while True:
            with suppress(*_BROKEN):
                async with self._session.request(method, path, json=body, timeout=aiohttp.ClientTimeout(30)) as answer:
                    if answer.ok:
                        return await answer.json()
                    if answer.status in accept:
                        return None
                    if answer.status in (400, 422):
                        raise ValueError(f"{method} {path}: {await answer.text()}")
            await asyncio.sleep(_PAUSE_SECONDS)

    async def follow(self, path, on_list, on_event):
        while True:
            listing = await self.call("GET", path)
            on_list(listing["items"])
            query = {"watch": "1", "resourceVersion": listing["metadata"]["resourceVersion"]}
            with suppress(*_BROKEN):
                async with self._session.get(path, params=query, timeout=aiohttp.ClientTimeout(sock_read=30)) as answer:
                    answer.raise_for_status()
                    async for line in answer.content:
                        if (event := json.loads(line))["type"] != "ERROR":
                            on_event(event["type"], event["object"])


@asynccontextmanager
async def connect():
    configuration = Configuration()
    load_kube_config(client_configuration=configuration)
    context = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
    context.load_cert_chain(configuration.cert_file, configuration.key_file)
    async with aiohttp.ClientSession(configuration.host, connector=aiohttp.TCPConnector(ssl=context)) as session:
        yield Api(session)
