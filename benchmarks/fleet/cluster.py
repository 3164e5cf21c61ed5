"""A made-up cluster of any size behind a loopback port. It runs our release, and each smoke Job passes at once."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from ansible_collections.hami.gpu.plugins.plugin_utils.checks import smoke
from ansible_collections.hami.gpu.plugins.plugin_utils.site.helm import description_of
from ansible_collections.hami.gpu.plugins.plugin_utils.site.snapshot import AGENT, SCHEDULER
from ansible_collections.hami.gpu.plugins.plugin_utils.site.sources import chart_file, own_sources
from hami.model.grants import Slice, grant_annotations
from hami.model.objects import Object

from ..api_rules import kubeconfig_for, release_data
from ..scheduling import objects

PODS_PER_NODE = 10
_HOME = f"namespaces/{objects.RELEASE_NAMESPACE}"
_COMPONENT = "app.kubernetes.io/component"
_COUNTS = ("replicas", "updatedReplicas", "availableReplicas", "desiredNumberScheduled", "updatedNumberScheduled")
RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


class Fleet:
    def __init__(self, size: int) -> None:
        self.nodes = [_node(plain) for plain in objects.nodes(size)]
        self._agents = {name: _agent(name) for name in map(objects.node_name, range(size))}
        self._smoke_pods: list[Object] = []
        self._runtime_class = ""
        workload = {"metadata": {"generation": 1}, "status": dict.fromkeys(("observedGeneration", *_COUNTS), 1)}
        self._answers: dict[str, Object] = {
            "/version": {"gitVersion": "v1.34.3"},
            "/apis": {"kind": "APIGroupList", "groups": []},
            "/api/v1/nodes": {"items": self.nodes},
            "/api/v1/pods": {"items": list(map(_managed, objects.small_residents(size, range(PODS_PER_NODE))))},
            "/apis/node.k8s.io/v1/runtimeclasses": {"items": [{"metadata": {"name": "nvidia"}, "handler": "nvidia"}]},
            f"/api/v1/{_HOME}": {"metadata": {"name": objects.RELEASE_NAMESPACE}},
            f"/api/v1/{_HOME}/secrets": {"items": []},
            f"/apis/apps/v1/{_HOME}/deployments/{SCHEDULER}": workload,
            f"/apis/apps/v1/{_HOME}/daemonsets/{AGENT}": workload,
            **{f"/api/v1/nodes/{node['metadata']['name']}": node for node in self.nodes},
        }

    def install(self, values: Object) -> None:
        self._runtime_class = values["devicePlugin"]["runtimeClassName"]
        chart = {"metadata": chart_file("Chart.yaml"), "values": chart_file("values.yaml")}
        info = {"status": "deployed", "description": description_of(own_sources().chart_digest)}
        data = release_data({"version": 1, "chart": chart, "info": info, "config": values})
        self._answers[f"/api/v1/{_HOME}/secrets"]["items"][:] = [
            {"metadata": {"labels": {"version": "1"}}, "data": data}
        ]

    def answer(self, method: str, path: str, query: Mapping[str, str], body: Object) -> Object | None:
        if method == "DELETE":
            self._smoke_pods.clear()
            return {}
        if method == "POST":
            return self._run(body) if path.endswith("/jobs") else {"spec": {"schedulerName": SCHEDULER}}
        if path == f"/api/v1/{_HOME}/pods":
            return {"items": self._pods(query["labelSelector"], query.get("fieldSelector", "").partition("=")[2])}
        return self._answers.get(path)

    def _pods(self, labels: str, node: str) -> list[Object]:
        if AGENT in labels:
            return [self._agents[node]] if node else list(self._agents.values())
        return self._smoke_pods if smoke.RUN_LABEL in labels else []

    def _run(self, job: Object) -> Object:
        spec = job["spec"]["template"]["spec"]
        (rule,) = spec["affinity"]["nodeAffinity"].values()
        (node,) = rule["nodeSelectorTerms"][0]["matchFields"][0]["values"]
        card = objects.card_uuid(node, 0)
        grant = {smoke.CONTAINER: (Slice(card, smoke.MEMORY_MIB, smoke.CORE_SHARE),)}
        metadata = {"name": node, "uid": node, "namespace": objects.RELEASE_NAMESPACE}
        ended = {"state": {"terminated": {"message": f"cards: {card}\n{smoke.PASSED}"}}}
        pod = {
            "metadata": {
                **metadata,
                "labels": {"batch.kubernetes.io/controller-uid": node},
                "annotations": grant_annotations(grant, node, ()),
            },
            "spec": {**spec, "nodeName": node, "schedulerName": SCHEDULER, "runtimeClassName": self._runtime_class},
            "status": {"phase": "Succeeded", "containerStatuses": [ended]},
        }
        self._smoke_pods.append(_managed(pod))
        return {"metadata": metadata}


@contextmanager
def served(fleet: Fleet) -> Iterator[str]:
    """Gives a kubeconfig."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def answer(self) -> None:
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            found = fleet.answer(self.command, url.path, dict(parse_qsl(url.query)), json.loads(body or "{}"))
            text = json.dumps(found or {}).encode()
            self.send_response(HTTPStatus.NOT_FOUND if found is None else HTTPStatus.OK)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

        do_GET = do_POST = do_DELETE = answer

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield kubeconfig_for(server.server_port)
        finally:
            server.shutdown()


def _node(plain: Object) -> Object:
    """A kubelet lists its fifty largest images."""
    about = {"bootID": plain["metadata"]["name"], "architecture": "amd64", "operatingSystem": "linux"}
    images = [{"names": [f"registry.example.com/model-{n}@sha256:{n:064}"], "sizeBytes": 1 << 30} for n in range(50)]
    return _managed({**plain, "spec": {}, "status": {**plain["status"], "nodeInfo": about, "images": images}})


def _agent(node: str) -> Object:
    metadata = {"name": f"agent-{node}", "namespace": objects.RELEASE_NAMESPACE, "labels": {_COMPONENT: AGENT}}
    return _managed({"metadata": metadata, "spec": {"nodeName": node, "containers": []}, "status": RUNNING})


def _managed(item: Object) -> Object:
    """The API server's notes of who set each field are a large part of what it sends."""
    fields: Object = {f"f:field-{number}": {".": {}, "f:name": {}} for number in range(100)}
    return {**item, "metadata": {**item["metadata"], "managedFields": [{"manager": "kubelet", "fieldsV1": fields}]}}
