"""An API server in memory that counts its answers, with controllers that act on each write at once."""

import json
import re
import time
from collections import defaultdict
from typing import Any

from ansible_collections.hami.gpu.plugins.plugin_utils.checks.smoke import RUN_LABEL
from ansible_collections.hami.gpu.plugins.plugin_utils.objects import labels_of
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.state import PAUSE_LABEL
from ansible_collections.hami.gpu.plugins.plugin_utils.site.cluster import NOT_FOUND, ApiRefusal, Cluster
from ansible_collections.hami.gpu.plugins.plugin_utils.site.snapshot import AGENT
from hami.model.objects import Object

from ..api_rules import holds, merge
from ..fleet.cluster import RUNNING, Fleet
from ..scheduling import objects
from .tenants import tenants

HOME = objects.RELEASE_NAMESPACE
_KEPT = "nodes|pods|jobs|poddisruptionbudgets|leases|configmaps|controllerrevisions|(?<=v1/)daemonsets"
_PATH = re.compile(rf"/apis?(?:/[\w.]+)?/v1(?:/namespaces/([^/]+))?/({_KEPT})(?:/([^/]+)(/\w+)?)?")
_COMPONENT = "app.kubernetes.io/component"
# The API server's notes of who set each field are a large part of what it sends.
_NOTES = [{"manager": "kubelet", "fieldsV1": {f"f:field-{number}": {".": {}} for number in range(50)}}]


class Api(Cluster):
    """What it does not keep itself, such as the release and the smoke Jobs, the fleet answers."""

    def __init__(self, size: int) -> None:
        super().__init__(None, "memory", "v1.34.3")
        self.costs = {"seconds": 0.0, "requests": 0.0, "KiB": 0.0}
        self.fleet = Fleet(size)
        self._stored: defaultdict[str, dict[tuple[str, str], Object]] = defaultdict(dict)
        self._pods_on: defaultdict[str, dict[tuple[str, str], Object]] = defaultdict(dict)
        self._build = 0
        for kind, item in (*(("nodes", node) for node in self.fleet.nodes), *tenants(size)):
            self._put(kind, item)
        self.add_build()
        for node in self.fleet.nodes:
            self._start_agent(node["metadata"]["name"])

    def add_build(self) -> None:
        self._build += 1
        metadata = {"name": str(self._build), "namespace": HOME, "labels": self._agent_labels()}
        self._put("controllerrevisions", {"metadata": metadata, "revision": self._build})

    def request(self, method: str, path: str, body: Object | None = None, **options: Any) -> bytes:
        began = time.process_time()
        found = self._answer(method, path, json.loads(json.dumps(body or {})), options)
        text = json.dumps(found).encode()
        for key, cost in (("seconds", time.process_time() - began), ("requests", 1), ("KiB", len(text) / 1024)):
            self.costs[key] += cost
        if found is None:
            raise ApiRefusal(NOT_FOUND, f"no {path}")
        return text

    def _answer(self, method: str, path: str, body: Object, options: Object) -> Object | None:
        selector, parts = options.get("label_selector", ""), _PATH.fullmatch(path)
        if method == "DELETE" and path.endswith(f"/daemonsets/{AGENT}"):
            for node in self.fleet.nodes:
                self._remove("pods", (HOME, f"agent-{node['metadata']['name']}"))
                merge(node, {"status": {"allocatable": {objects.COUNT: "0"}}})
        if not parts or RUN_LABEL in selector or (method == "POST" and (parts[2] == "jobs" or "dry_run" in options)):
            return self.fleet.answer(method, path, {"labelSelector": selector}, body)
        namespace, kind, name, action = parts.groups("")
        if method == "POST" and not action:
            body = {**body, "metadata": {**body["metadata"], "namespace": namespace, "resourceVersion": "1"}}
            return self._put(kind, {**body, "status": {"phase": "Succeeded"}})
        if not name:
            found = self._list(namespace, kind, selector, options.get("field_selector", ""))
            for key in map(_key_of, found) if method == "DELETE" else ():
                self._remove(kind, key)
            shown = found[: options.get("limit")]
            return {"items": shown, "metadata": {"remainingItemCount": len(found) - len(shown)}}
        if (item := self._stored[kind].get((namespace, name))) and method == "PATCH":
            self._patch(item, body, options.get("field_manager", ""))
        elif item and method != "GET":
            self._remove(kind, (namespace, name))
            if labels_of(item).get(_COMPONENT) == AGENT:
                self._start_agent(item["spec"]["nodeName"])
        return item

    def _list(self, namespace: str, kind: str, labels: str, fields: str) -> list[Object]:
        node = fields.partition("spec.nodeName=")[2]
        phases = "" if node else fields
        return [
            item
            for key, item in (self._pods_on[node] if node else self._stored[kind]).items()
            if namespace in ("", key[0])
            and (not labels or holds(labels, labels_of(item)))
            and (not phases or holds(phases, {"status.phase": item["status"]["phase"]}))
        ]

    def _patch(self, item: Object, change: Object, manager: str) -> None:
        was_paused = PAUSE_LABEL in labels_of(item)
        merge(item, change)
        if change.get("spec", {}).get("unschedulable"):
            note = {"manager": manager, "fieldsV1": {"f:spec": {"f:unschedulable": {}}}}
            item["metadata"]["managedFields"].insert(0, note)
        if PAUSE_LABEL in labels_of(item):
            self._remove("pods", (HOME, f"agent-{item['metadata']['name']}"))
        elif was_paused:
            self._start_agent(item["metadata"]["name"])

    def _start_agent(self, node: str) -> None:
        metadata = {
            "name": f"agent-{node}",
            "namespace": HOME,
            "uid": f"{node}-{self._build}",
            "labels": self._agent_labels(),
            "ownerReferences": [{"kind": "DaemonSet", "controller": True}],
        }
        self._put("pods", {"metadata": metadata, "spec": {"nodeName": node, "containers": []}, "status": RUNNING})

    def _agent_labels(self) -> Object:
        return {_COMPONENT: AGENT, "controller-revision-hash": str(self._build)}

    def _put(self, kind: str, item: Object) -> Object:
        item["metadata"].setdefault("managedFields", _NOTES)
        self._stored[kind][_key_of(item)] = item
        if kind == "pods":
            self._pods_on[item["spec"]["nodeName"]][_key_of(item)] = item
        return item

    def _remove(self, kind: str, key: tuple[str, str]) -> None:
        if (item := self._stored[kind].pop(key, None)) and kind == "pods":
            del self._pods_on[item["spec"]["nodeName"]][key]


def _key_of(item: Object) -> tuple[str, str]:
    return item["metadata"].get("namespace", ""), item["metadata"]["name"]
