"""A made-up cluster of any size: eight cards and ten GPU pods a node, and a fault on one node in twenty."""

import json
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.facts import CdiSpec, Container, Facts
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.storage import save
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.taking import without_cluster
from ansible_collections.hami.gpu.plugins.plugin_utils.site.hosts import Host
from ansible_collections.hami.gpu.plugins.plugin_utils.site.snapshot import AGENT, SCHEDULER
from ansible_collections.hami.gpu.plugins.plugin_utils.site.sources import chart_file
from hami.agent.monitor.metrics import GAUGES
from hami.kube.gauges import Sample, render_gauges
from hami.model.cards import REGISTER_ANNOTATION, decode_cards, encode_cards
from hami.model.objects import Object
from hami.model.pods import read_pod
from hami.model.vocabulary import MIB

from ..api_rules import release_data
from ..scheduling import objects
from .recording import Recording

PODS_PER_NODE = 10
_FAULT_EVERY = 20
_OURS = f"/api/v1/namespaces/{objects.RELEASE_NAMESPACE}"
_SLICES = ((8192, 10), (16384, 0), (20480, 25), (40960, 50), (40960, 0))  # MiB and cores; any two share a card.
_READY = [{"type": "Ready", "status": "True"}]
_DRIVER, _RUNTIME = "550.54.15", "/usr/bin/nvidia-container-runtime"
_LIMITED = Container(cards=1, has_driver=True, is_preloaded=True, has_shim=True, has_limits=True)


def record_cluster(size: int, folder: Path) -> Recording:
    recording, chance, nodes, tenants, facts = Recording(folder), random.Random(0), [], [], {}
    ours = [_our_pod(SCHEDULER, objects.node_name(0), {"hami.io/scheduler-role": "leader"})]
    for number, plain in enumerate(objects.nodes(size), start=1):
        name = plain["metadata"]["name"]
        pods = [_tenant(name, position, size, chance) for position in range(PODS_PER_NODE)]
        nodes.append(_node(plain, has_broken_card=number % _FAULT_EVERY == 0))
        tenants += pods
        ours.append(_our_pod(AGENT, name, {}))
        facts[name] = _facts(name, pods)
        metrics = render_gauges(GAUGES, _samples(name, pods, chance), with_legacy=False, version="")
        recording.file_of(f"{_OURS}/pods/{AGENT}-{name}:9394/proxy/metrics").write_bytes(metrics)
    lists = {
        "/api/v1/nodes": nodes,
        "/api/v1/pods": [*tenants, *ours],
        f"{_OURS}/pods": ours,
        f"{_OURS}/secrets": [_release()],
    }
    for path, items in lists.items():
        recording.file_of(path).write_text(json.dumps({"items": items}))
    hosts = {name: Host(name, name, _RUNTIME, driver_version=_DRIVER, handlers={"nvidia": _RUNTIME}) for name in facts}
    save(without_cluster(hosts=hosts, facts=facts), recording.hosts_file)
    return recording


def _release() -> Object:
    chart = {"metadata": chart_file("Chart.yaml"), "values": chart_file("values.yaml")}
    data = release_data({"name": "hami", "version": 1, "chart": chart, "info": {"status": "deployed"}})
    return {"metadata": {"labels": {"version": "1"}}, "data": data}


def _samples(node: str, tenants: list[Object], chance: random.Random) -> Iterator[Sample]:
    """Pods use anything from none of their grant to nearly all of it."""
    held: dict[str, list[int]] = {uuid: [] for uuid in _uuids(node)}
    for pod in map(read_pod, tenants):
        (part,) = pod.grant[objects.CONTAINER]
        held[part.uuid].append(used := int(part.memory_mib * chance.choice((0, 0.1, 0.4, 0.7, 0.95))) * MIB)
        labels = (pod.namespace, pod.name, objects.CONTAINER, 0, part.uuid)
        yield "hami_vgpu_memory_used_bytes", labels, used
        yield "hami_container_memory_over_limit_bytes", labels, 0
        yield "hami_container_device_utilization_ratio", labels, 20 * bool(used)
    for index, (uuid, uses) in enumerate(held.items()):
        card = (node, uuid, index, "NVIDIA H100")
        yield "hami_host_gpu_memory_used_bytes", card, sum(uses)
        yield "hami_host_gpu_unowned_memory_bytes", card, 0
        yield "hami_host_gpu_utilization_ratio", card, 20 * sum(map(bool, uses))


def _uuids(node: str) -> list[str]:
    return [objects.card_uuid(node, index) for index in range(objects.CARDS)]


def _node(plain: Object, has_broken_card: bool) -> Object:
    metadata, status = plain["metadata"], plain["status"]
    cards = list(decode_cards(metadata["annotations"][REGISTER_ANNOTATION]))
    cards[-1] = replace(cards[-1], healthy=not has_broken_card)
    slots = str(sum(card.slots for card in cards if card.healthy))
    about = {"bootID": metadata["name"], "architecture": "amd64", "operatingSystem": "linux"}
    return {
        "metadata": {**metadata, "annotations": {REGISTER_ANNOTATION: encode_cards(cards)}},
        "spec": {},
        "status": {**status, "allocatable": {**status["allocatable"], objects.COUNT: slots}, "nodeInfo": about},
    }


def _tenant(node: str, position: int, size: int, chance: random.Random) -> Object:
    """There is a namespace for every five nodes."""
    pod = objects.resident(node, position, [position % objects.CARDS], *chance.choice(_SLICES))
    namespace = f"team-{chance.randrange(1 + size // 5)}"
    return {**pod, "metadata": {**pod["metadata"], "namespace": namespace}, "status": _running(pod["metadata"]["uid"])}


def _our_pod(component: str, node: str, labels: dict[str, str]) -> Object:
    name, labels = f"{component}-{node}", {"app.kubernetes.io/component": component, **labels}
    return {
        "metadata": {"name": name, "uid": name, "namespace": objects.RELEASE_NAMESPACE, "labels": labels},
        "spec": {"nodeName": node, "containers": [{"name": objects.CONTAINER, "image": "hami-gpu"}]},
        "status": _running(name),
    }


def _running(container_id: str) -> dict[str, Any]:
    container = {"name": objects.CONTAINER, "ready": True, "state": {"running": {}}, "containerID": container_id}
    return {"phase": "Running", "conditions": _READY, "containerStatuses": [container]}


def _facts(node: str, tenants: list[Object]) -> Facts:
    uuids = _uuids(node)
    return Facts(
        has_pci_card=True,
        is_loaded=True,
        module_version=_DRIVER,
        libraries={"/": _DRIVER},
        cards=uuids,
        cdi_specs={"k8s.device-plugin.nvidia.com/gpu": CdiSpec("/var/run/cdi/hami.json", uuids)},
        containers={pod["metadata"]["uid"]: _LIMITED for pod in tenants},
    )
