import asyncio
from contextlib import suppress

from aiohttp import ClientSession, web
from aiohttp.test_utils import unused_port

from hami.kube.service import serving


async def name_the_connection(request):
    return web.Response(text=str(request.transport.get_extra_info("peername")))


def test_a_server_that_is_told_to_stop_answers_on_and_has_clients_drop_their_connections():
    port = unused_port()

    async def serve(listening):
        async with serving([web.post("/", name_the_connection)], port, "127.0.0.1", drain_seconds=60):
            listening.set()
            await asyncio.Future()

    async def ask(session):
        async with session.post(f"http://127.0.0.1:{port}/") as response:
            return await response.text(), response.headers.get("Connection")

    async def answers():
        server = asyncio.create_task(serve(listening := asyncio.Event()))
        await listening.wait()
        async with ClientSession() as session:
            before = await ask(session)
            server.cancel()
            after = [await ask(session), await ask(session)]
        server.cancel()
        with suppress(asyncio.CancelledError):
            await server
        return before, *after

    (kept, header), on_the_kept, (new, last_header) = asyncio.run(answers())

    assert header is None
    assert on_the_kept == (kept, "close")
    assert (new != kept, last_header) == (True, "close")
