"""Serves the webhook to the cluster and the extender to the kube-scheduler in the same pod."""

import argparse
import asyncio
import inspect
import ssl
from collections.abc import Callable
from pathlib import Path

import msgspec
from aiohttp import web

from ..kube.client import connect
from ..kube.service import run_until_terminated, serving
from ..model.objects import Object
from ..model.preferences import POLICIES
from ..placement.ledger import Ledger
from .admission import AdmissionSettings, review
from .binder import Binder
from .cluster import Cluster
from .extender import filter_nodes, prioritize


def json_route(path: str, answer: Callable[[Object], object]) -> web.RouteDef:
    async def handle(request: web.Request) -> web.Response:
        try:
            body = msgspec.json.decode(await request.read(), type=dict)
        except msgspec.DecodeError as error:
            raise web.HTTPBadRequest(text=f"the body is not a JSON object: {error}") from error
        result = answer(body)
        if inspect.isawaitable(result):
            result = await result
        return web.Response(body=msgspec.json.encode(result), content_type="application/json")

    return web.post(path, handle)


async def _ok(_: web.Request) -> web.Response:
    return web.Response(text="ok")


async def serve(options: argparse.Namespace) -> None:
    settings = AdmissionSettings(options.scheduler_name, options.runtime_class)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(options.tls_directory / "tls.crt", options.tls_directory / "tls.key")
    ledger = Ledger(options.node_policy, options.card_policy)
    async with connect() as client, asyncio.TaskGroup() as tasks:
        cluster = Cluster(client, ledger, options.scheduler_name)
        binder = Binder(client, cluster)
        for worker in (cluster.pods, cluster.nodes, cluster.waiting, binder):
            tasks.create_task(worker.run())
        await cluster.loaded()
        extender = [
            json_route("/filter", lambda body: filter_nodes(body, ledger, cluster.waiting)),
            json_route("/prioritize", lambda body: prioritize(body, ledger)),
            json_route("/bind", binder.bind),
        ]
        webhook = [json_route("/webhook", lambda body: review(body, settings)), web.get("/readyz", _ok)]
        # The extender binds pods with our rights and asks for no credentials, so it stays on loopback.
        async with (
            serving(extender, options.extender_port, "127.0.0.1"),
            serving(webhook, options.webhook_port, tls=tls),
        ):
            await asyncio.Future()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m hami.scheduler", description=__doc__)
    parser.add_argument("--scheduler-name", required=True)
    parser.add_argument("--runtime-class", default="", help="given to GPU pods that name none")
    parser.add_argument("--node-policy", choices=POLICIES, required=True)
    parser.add_argument("--card-policy", choices=POLICIES, required=True)
    parser.add_argument("--tls-directory", type=Path, required=True)
    parser.add_argument("--webhook-port", type=int, required=True)
    parser.add_argument("--extender-port", type=int, required=True)
    run_until_terminated(serve(parser.parse_args()))


if __name__ == "__main__":
    main()
