"""What keeps the agent from serving, for its log and its readiness probe."""

import logging

from aiohttp import web

log = logging.getLogger(__name__)


class Readiness:
    def __init__(self) -> None:
        self._obstacles = {"agent": "starting"}

    def report(self, part: str, obstacle: str) -> None:
        if obstacle != self._obstacles.get(part):
            log.info("%s: %s", part, obstacle or "ready")
        self._obstacles[part] = obstacle

    async def answer(self, _: web.Request) -> web.Response:
        text = "; ".join(filter(None, self._obstacles.values()))
        return web.Response(status=503 if text else 200, text=text or "ok")
