"""An API server in memory behind the controller's Cluster."""

import json
import re
import threading
from contextlib import contextmanager
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from ansible_collections.hami.gpu.plugins.plugin_utils.site.cluster import ApiRefusal, Cluster
from benchmarks.api_rules import holds, kubeconfig_for, merge

_LISTS = {"nodes", "pods", "jobs", "secrets", "runtimeclasses", "poddisruptionbudgets"}


class FakeCluster(Cluster):
    """Objects are kept by their paths."""

    def __init__(self):
        super().__init__(None, "fake", "v1.34.3")
        self.objects, self.writes = {}, []

    def put(self, collection, item):
        self.objects[f"{collection}/{item['metadata']['name']}"] = item
        item["metadata"].setdefault("uid", f"uid-{len(self.writes)}")
        item["metadata"].setdefault("resourceVersion", "0")
        return item

    def request(self, method, path, body=None, **options):
        if method != "GET" and not options.get("dry_run"):
            self.writes.append((method, path))
        return json.dumps(getattr(self, f"on_{method.lower()}")(path, deepcopy(body), options)).encode()

    def items(self, path, **selectors):
        found = [item for at, item in self.objects.items() if path in _collections_of(at)]
        return deepcopy([item for item in found if _is_selected(item, **selectors)])

    def on_get(self, path, body, options):
        if path not in self.objects:
            raise ApiRefusal(404, f"no {path}")
        return self.objects[path]

    def on_post(self, path, body, options):
        if f"{path}/{body['metadata']['name']}" in self.objects:
            raise ApiRefusal(409, "already exists")
        return self.put(path, body)

    def on_patch(self, path, body, options):
        item = self.on_get(path, None, options)
        version = item["metadata"]["resourceVersion"]
        if body.get("metadata", {}).get("resourceVersion", version) != version:
            raise ApiRefusal(409, "modified")
        merge(item, body)
        item["metadata"]["resourceVersion"] = str(int(version) + 1)
        return item

    def on_delete(self, path, body, options):
        self.on_get(path, None, options)
        return self.objects.pop(path)


def _is_selected(item, label_selector="", field_selector="", limit=None):
    """A server may return more than `limit`."""
    fields = {
        "spec.nodeName": item.get("spec", {}).get("nodeName"),
        "status.phase": item.get("status", {}).get("phase"),
    }
    return holds(label_selector, item["metadata"].get("labels", {})) and holds(field_selector, fields)


def _collections_of(path):
    collection = path.rpartition("/")[0]
    group, _, rest = collection.partition("/namespaces/")
    return collection, f"{group}/{rest.partition('/')[2]}"


@contextmanager
def served(cluster, folder, meanwhile):
    """Gives a kubeconfig for the cluster, on a loopback port. `meanwhile` runs before each request."""
    cluster.objects |= {"/version": {"gitVersion": cluster.version}, "/apis": {"kind": "APIGroupList", "groups": []}}
    turn = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = url.path.rstrip("/")
            options = {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in parse_qsl(url.query)}
            with turn:
                meanwhile()
                try:
                    if self.command == "GET" and path.rpartition("/")[2] in _LISTS:
                        status, text = 200, json.dumps({"items": cluster.items(path, **options)}).encode()
                    else:
                        status, text = 200, cluster.request(self.command, path, json.loads(body or "{}"), **options)
                except ApiRefusal as refusal:
                    status, text = refusal.status, json.dumps({"message": str(refusal)}).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(text)

        do_GET = do_POST = do_PATCH = do_DELETE = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        (path := folder / "kubeconfig").write_text(kubeconfig_for(server.server_port))
        try:
            yield path
        finally:
            server.shutdown()
