"""Serves the webhook to the cluster and the extender to the kube-scheduler in the same pod."""

import argparse
import asyncio
import gc
import json
import socket
from datetime import timedelta

from aiohttp import web

from ..kube.client import connect
from ..kube.service import run_until_terminated, serving
from ..model.preferences import NODE_POLICIES, split_list
from ..model.vocabulary import read_vocabulary
from ..placement.ledger import Ledger
from ..placement.placer import Placer
from .admission import Admission
from .binder import Binder
from .certificates import Certificates
from .cluster import Cluster
from .enforcer import Enforcer
from .extender import Extender
from .leadership import Leadership
from .metrics import render_metrics
from .new_slots import NewSlots
from .preemptor import Preemptor
from .routes import HEALTH_ROUTES, extender_routes, webhook_routes

# After a pod is told to stop, the Service sends it reviews for a moment, and the API server's open connections do for
# good. A review whose connection is closed under it is not retried, and its pod is refused.
DRAIN_SECONDS = 3


async def serve(options: argparse.Namespace) -> None:
    words, ledger = read_vocabulary(options.vocabulary), Ledger()
    async with connect() as client, asyncio.TaskGroup() as tasks:
        cluster = Cluster(
            client, Placer(ledger, options.node_policy, options.card_policies), options.scheduler_name, words
        )
        if options.node_policy == "pack":
            cluster.needs_all_pods.set()
        binder, preemptor = Binder(cluster), Preemptor(cluster)
        leadership = Leadership(client, options.namespace, socket.gethostname(), cluster.catch_up)
        certificates = Certificates(client, options.namespace, timedelta(seconds=options.certificate_seconds) or None)
        admission = Admission(
            options.scheduler_name,
            options.runtime_class,
            words,
            ledger.quotas,
            cluster.trusted_namespaces,
            ledger.table.nodes,
        )
        enforcer = Enforcer(cluster, lambda: leadership.is_leading, options.ignored_namespaces)
        new_slots = NewSlots(cluster, lambda: leadership.is_leading)
        for worker in (cluster, cluster.events, binder, preemptor, enforcer, new_slots, certificates):
            tasks.create_task(worker.run())
        tasks.create_task(cluster.waiting.run(cluster.reservations))
        await cluster.loaded()
        await certificates.loaded.wait()
        tasks.create_task(leadership.run())

        async def metrics(_: web.Request) -> web.Response:
            body = await render_metrics(
                ledger if leadership.is_leading else None,
                words,
                with_legacy=options.legacy_metrics,
                version=options.version,
                certificate_expiry=certificates.expires.timestamp() if certificates.expires else 0,
            )
            return web.Response(body=body, content_type="text/plain", charset="utf-8")

        webhook = webhook_routes(admission)
        extender = extender_routes(leadership, Extender(cluster, preemptor), preemptor, binder)
        async with (
            # The extender binds pods with our rights and asks for no credentials, so it stays on loopback.
            serving(extender, options.extender_port, "127.0.0.1"),
            serving(webhook, options.webhook_port, tls=certificates.context, drain_seconds=DRAIN_SECONDS),
            serving([web.get("/metrics", metrics), *HEALTH_ROUTES], options.metrics_port),
        ):
            await asyncio.Future()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m hami.scheduler", description=__doc__)
    parser.add_argument("--scheduler-name", required=True)
    parser.add_argument("--namespace", required=True, help="of the Lease and the certificate's Secret")
    parser.add_argument("--version", required=True, help="shown in the metrics")
    parser.add_argument("--vocabulary", type=json.loads, required=True, help="the chart's resource names and defaults")
    parser.add_argument("--runtime-class", default="", help="given to GPU pods that name none")
    parser.add_argument("--node-policy", choices=NODE_POLICIES, required=True)
    parser.add_argument("--card-policies", type=split_list, required=True)
    parser.add_argument("--certificate-seconds", type=int, required=True, help="0 when another program issues them")
    parser.add_argument("--ignored-namespaces", type=split_list, default=(), help="that the webhook leaves alone")
    parser.add_argument("--legacy-metrics", action="store_true")
    for port in ("webhook", "extender", "metrics"):
        parser.add_argument(f"--{port}-port", type=int, required=True)
    # Decoding makes many short-lived containers, and a full collection walks every pod that we remember.
    gc.set_threshold(50_000)
    run_until_terminated(serve(parser.parse_args()))


if __name__ == "__main__":
    main()
