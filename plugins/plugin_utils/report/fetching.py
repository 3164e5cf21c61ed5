"""Asking every agent for its metrics, through the API server's pod proxy."""

import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..objects import is_ready
from ..site.cluster import ApiRefusal, Cluster
from .use import Answers

_PORT = 9394
_AT_ONCE = 16
_SECONDS_EACH = 10  # So that a few hung agents do not use up everyone's time.
_FORBIDDEN = 403


def fetch_metrics(cluster: Cluster, agents: Iterable[Object], nodes: Mapping[str, Object], seconds: float) -> Answers:
    answers, deadline = Answers(), time.monotonic() + seconds

    def ask(agent: Object) -> None:
        node, metadata, left = agent["spec"]["nodeName"], agent["metadata"], deadline - time.monotonic()
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}:{_PORT}/proxy/metrics"
        if left <= 0:
            answers.silent[node] = "hami_report_seconds ran out before its agent was asked"
            return
        try:
            answers.metrics[node] = cluster.request("GET", path, seconds=min(left, _SECONDS_EACH)).decode()
        except ApiRefusal as refusal:
            is_forbidden = refusal.status == _FORBIDDEN
            answers.silent[node] = (
                "the kubeconfig may not get pods/proxy" if is_forbidden else "its agent is unreachable"
            )
        except SiteError:
            answers.silent[node] = "its agent did not answer in time"

    running = [one for one in agents if one["status"].get("phase") == "Running"]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(ask, (one for one in running if is_ready(nodes.get(one["spec"]["nodeName"], {})))))
    return answers
