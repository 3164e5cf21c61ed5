"""Running as a container's main process."""

import asyncio
import gc
import logging
import signal
import ssl
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress

import uvloop
from aiohttp import web
from aiohttp.typedefs import Handler

# An admission review carries one object of at most 3 MiB, the API server's own limit.
LARGEST_REQUEST = 4 << 20


def run_until_terminated(main: Coroutine[None, None, None]) -> None:
    async def run() -> None:
        task = asyncio.create_task(main)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    uvloop.run(run())
    # Or the interpreter would take every remembered object apart on its way out.
    gc.freeze()


@asynccontextmanager
async def serving(
    routes: Iterable[web.RouteDef],
    port: int,
    host: str | None = None,
    tls: ssl.SSLContext | None = None,
    drain_seconds: float = 0,
) -> AsyncIterator[None]:
    """On the way out it answers for `drain_seconds` more, and ends each connection with its next answer."""
    is_draining = False

    @web.middleware
    async def close_when_draining(request: web.Request, handler: Handler) -> web.StreamResponse:
        response = await handler(request)
        if is_draining:
            response.force_close()
        return response

    middlewares = [close_when_draining] if drain_seconds else []
    application = web.Application(client_max_size=LARGEST_REQUEST, middlewares=middlewares)
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=5)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port, ssl_context=tls).start()
        try:
            yield
        finally:
            is_draining = True
            await asyncio.sleep(drain_seconds)
    finally:
        await runner.cleanup()
