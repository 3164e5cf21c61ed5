"""JSON requests to the API server."""

import os
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import msgspec
from kubernetes.client.configuration import Configuration
from kubernetes.config.incluster_config import load_incluster_config
from kubernetes.config.kube_config import load_kube_config

from ..model.objects import Object

NOT_FOUND = 404
REQUEST_SECONDS = 20
WATCH_SECONDS = 300
_LARGEST_OBJECT = 4 << 20


class ApiError(Exception):
    """`status` is the HTTP status, or 0 when no answer came."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def was_refused(self) -> bool:
        """After any other failure, a write may have happened all the same."""
        return 400 <= self.status < 500


class Client:
    def __init__(self, session: aiohttp.ClientSession, configuration: Any) -> None:
        self._session = session
        self._configuration = configuration

    async def get(self, path: str, query: Mapping[str, str] | None = None) -> Object:
        return await self._call("GET", path, query or {}, None)

    async def create(self, path: str, body: Object) -> Object:
        return await self._call("POST", path, {}, body)

    async def patch(self, path: str, body: Object) -> Object:
        return await self._call("PATCH", path, {}, body)

    async def watch(self, path: str, query: Mapping[str, str]) -> AsyncIterator[Object]:
        query = {**query, "watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(WATCH_SECONDS)}
        # Bookmarks come every minute, so a longer silence is a dead connection.
        async with self._request("GET", path, query, None, aiohttp.ClientTimeout(connect=10, sock_read=90)) as response:
            async for line in response.content:
                yield msgspec.json.decode(line)

    async def _call(self, method: str, path: str, query: Mapping[str, str], body: Object | None) -> Object:
        query = {**query, "timeout": f"{REQUEST_SECONDS}s"}
        async with self._request(method, path, query, body, aiohttp.ClientTimeout(total=REQUEST_SECONDS)) as response:
            answer: Object = msgspec.json.decode(await response.read())
            return answer

    @asynccontextmanager
    async def _request(
        self, method: str, path: str, query: Mapping[str, str], body: Object | None, timeout: aiohttp.ClientTimeout
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        headers = {"Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json"}
        if token := self._configuration.get_api_key_with_prefix("BearerToken"):
            headers["Authorization"] = token
        data = None if body is None else msgspec.json.encode(body)
        url = self._configuration.host + path
        try:
            async with self._session.request(
                method, url, params=query, data=data, headers=headers, timeout=timeout, read_bufsize=_LARGEST_OBJECT
            ) as response:
                if not response.ok:
                    raise ApiError(response.status, f"{method} {path}: {await response.text()}")
                yield response
        except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError) as error:
            raise ApiError(0, f"{method} {path}: {error!r}") from error


@asynccontextmanager
async def connect() -> AsyncIterator[Client]:
    """With $KUBECONFIG if it is set, else as the pod's service account."""
    configuration = Configuration()
    if "KUBECONFIG" in os.environ:
        load_kube_config(client_configuration=configuration, persist_config=False)
    else:
        load_incluster_config(configuration)
    context = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
    if configuration.cert_file:
        context.load_cert_chain(configuration.cert_file, configuration.key_file)
    # Older clusters' authorities lack key identifiers, which Kubernetes' own clients do not ask for.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=context)) as session:
        yield Client(session, configuration)


async def get_if_present(client: Client, path: str) -> Object | None:
    try:
        return await client.get(path)
    except ApiError as error:
        if error.status == NOT_FOUND:
            return None
        raise


def pod_path(namespace: str, name: str) -> str:
    return f"/api/v1/namespaces/{namespace}/pods/{name}"
