"""The HTTP side of the webhook and the extender."""

from collections.abc import Awaitable, Callable

import msgspec
from aiohttp import web

from ..kube.client import ApiError
from ..model.objects import Object
from .admission import Admission
from .binder import Binder
from .extender import Extender
from .leadership import Leadership, NotLeading
from .preemptor import Preemptor


async def _ok(_: web.Request) -> web.Response:
    return web.Response(text="ok")


HEALTH_ROUTES = [web.get("/healthz", _ok), web.get("/readyz", _ok)]


def webhook_routes(admission: Admission) -> list[web.RouteDef]:
    return [_json_route("/webhook", _at_once(admission.review)), *HEALTH_ROUTES]


def extender_routes(
    leadership: Leadership, extender: Extender, preemptor: Preemptor, binder: Binder
) -> list[web.RouteDef]:
    def as_leader(path: str, answer: Callable[[Object], Awaitable[object]]) -> web.RouteDef:
        async def guarded(body: Object) -> object:
            try:
                await leadership.confirm()
            except (NotLeading, ApiError) as error:
                return {"Error": str(error)}
            return await answer(body)

        return _json_route(path, guarded)

    return [
        as_leader("/filter", extender.filter),
        as_leader("/preempt", _at_once(preemptor.review)),
        as_leader("/bind", binder.bind),
        _json_route("/prioritize", _at_once(extender.prioritize)),
    ]


def _at_once(answer: Callable[[Object], object]) -> Callable[[Object], Awaitable[object]]:
    async def call(body: Object) -> object:
        return answer(body)

    return call


def _json_route(path: str, answer: Callable[[Object], Awaitable[object]]) -> web.RouteDef:
    async def handle(request: web.Request) -> web.Response:
        try:
            body = msgspec.json.decode(await request.read(), type=dict)
        except (msgspec.DecodeError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"the body is not a JSON object: {error}") from error
        return web.Response(body=msgspec.json.encode(await answer(body)), content_type="application/json")

    return web.post(path, handle)
