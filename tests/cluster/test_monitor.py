"""One scene on the lab's A100, since an eviction takes a minute. Other tests run meanwhile."""

import json
import re
import time
from datetime import datetime

import pytest
import yaml

from hami.model.overuse import OVERUSE_ANNOTATION
from hami.model.pods import read_pod
from hami.model.vocabulary import MIB
from tests.support import lab, prometheus
from tests.support.load import tenant_named
from tests.support.objects import container

NODE, NAMESPACE = "worker-1", "hami-system"
# Holds so many MiB, and keeps the card a tenth busy. The shim does not see a driver that is loaded with dlmopen.
WORK = """
import ctypes, sys, time
from hami.smoke import libraries
if "unshimmed" in sys.argv:
    dlmopen = ctypes.CDLL(None).dlmopen
    dlmopen.restype = ctypes.c_void_p
    libraries.load = lambda name: ctypes.CDLL(name, handle=dlmopen(ctypes.c_long(-1), name.encode(), 2))
cuda = libraries.Cuda()
with cuda.context(0):
    assert cuda.allocate(int(sys.argv[1]) << 20)
    spin = cuda.kernel("spin")
    while True:
        cuda.launch(spin, 1, 1, ctypes.c_uint64(20_000_000))
        time.sleep(0.2)
"""
HELD_MIB = {"neighbour": 2000, "greedy": 6000, "guarded": 6000, "stray": 100}
LARGEST_CONTEXT_MIB = 600
SCENE = lab.Tenant("overuse")
SEEN = {("greedy", "GpuMemoryOverLimit"), ("guarded", "GpuMemoryOverLimit"), ("stray", "GpuNotGranted")}


def start_scene(tenant):
    """`greedy` and `guarded` each take memory that was granted to `neighbour`; `stray` has no grant."""
    image = lab.get("-n", NAMESPACE, "ds/hami-device-plugin")["spec"]["template"]["spec"]["containers"][0]["image"]

    def working(name, *arguments, **extra):
        return {"image": image, "command": ["python3", "-c", WORK, str(HELD_MIB[name]), *arguments], **extra}

    def slice_pod(name, mib, *arguments):
        main = container(gpumem=mib, extra=working(name, *arguments))
        return lab.manifest(name, main, annotations={"nvidia.com/use-gputype": "A100"})

    guarded = slice_pod("guarded", 1000, "unshimmed")
    guarded["metadata"]["labels"] = {"app": "guarded"}
    tenant.kubectl("create", "pdb", "guarded", "--selector=app=guarded", "--min-available=1")
    tenant.kubectl("create", "quota", "gpus", "--hard=limits.nvidia.com/gpumem=40000")
    assert not tenant.create(slice_pod("neighbour", 36000), slice_pod("greedy", 1000, "unshimmed"), guarded).status
    extra = working(
        "stray", securityContext={"privileged": True}, env=[{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]
    )
    stray = lab.manifest("stray", container(extra=extra), nodeName=NODE, runtimeClassName="nvidia")
    assert not tenant.create(stray).status
    tenant.wait_for(4)


@pytest.fixture
def scene(installed, request):
    """Started by whichever test finds none, and removed after the last."""
    if not SCENE.pods():
        lab.kubectl("delete", "namespace", SCENE.name, "--ignore-not-found")
        start_scene(tenant_named(SCENE.name))
    yield SCENE
    if request.node is [item for item in request.session.items if "scene" in item.fixturenames][-1]:
        SCENE.remove()


def monitoring_objects():
    values = "prometheus.enabled=true,scheduler.extender.image.repository=any,devicePlugin.image.repository=any"
    command = ["helm", "template", "hami", "runtime/chart", "-n", NAMESPACE, "--kube-version=1.30.0", "--set", values]
    objects = {}
    for item in yaml.safe_load_all(lab.run(*command, "--show-only=templates/monitoring.yaml").output):
        objects.setdefault(item["kind"], []).append(item)
    return objects


def warnings(tenant):
    events = lab.get("-n", tenant.name, "events")["items"]
    return {(one["involvedObject"]["name"], one["reason"]) for one in events if one["reason"].startswith("Gpu")}


def by_pod(tenant, metric, card=".+"):
    (series,) = prometheus.query(
        f'{metric}{{namespace="{tenant.name}",container="main",node="{NODE}",device_uuid=~"{card}"}}'
    )
    return {one["metric"]["pod"]: float(one["value"][1]) for one in series}


def check_figures(tenant, card):
    contexts = {pod: used / MIB - HELD_MIB[pod] for pod, used in by_pod(tenant, "hami_vgpu_memory_used_bytes").items()}
    assert contexts.keys() == HELD_MIB.keys()
    assert all(0 <= mib <= LARGEST_CONTEXT_MIB for mib in contexts.values()), contexts
    limits = by_pod(tenant, "hami_vgpu_memory_limit_bytes", card)
    assert limits == {"neighbour": 36000 * MIB, "greedy": 1000 * MIB, "guarded": 1000 * MIB}
    lab.eventually(lambda: 0 < by_pod(tenant, "hami_container_device_utilization_ratio")["neighbour"] < 30, seconds=15)


def check_dashboard(dashboard):
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", ())]
    for variable in dashboard["templating"]["list"][1:]:
        metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
        queries.append(f'{metric}{{{label}!=""}}')
    assert (
        without_data([re.sub(r"\$node|\$namespace", ".+", query).removesuffix(" or vector(0)") for query in queries])
        == []
    )


def check_alerts(tenant):
    """Each alert looks at series that exist, and only those that the scene deserves are raised."""
    rules = prometheus.rules()
    assert {rule["health"] for rule in rules} == {"ok"}
    operands = [part for rule in rules for part in re.split(r" unless on ?\(node\) ", rule["query"])]
    assert without_data([re.sub(r"^absent| [<>=]+ [\d.]+$", "", operand) for operand in operands]) == []
    alerts = [(rule["name"], alert) for rule in rules for alert in rule["alerts"]]
    assert {(name, alert["labels"].get("namespace"), alert["labels"].get("pod")) for name, alert in alerts} == {
        ("HamiContainerOverMemoryLimit", tenant.name, "greedy"),
        ("HamiContainerOverMemoryLimit", tenant.name, "guarded"),
        ("HamiContainerOnUngrantedGpu", tenant.name, "stray"),
        ("HamiGpuQuotaNearlyUsed", tenant.name, None),
    }
    assert all(tenant.name in alert["annotations"]["description"] for _, alert in alerts)


def without_data(queries):
    return [query for query, series in zip(queries, prometheus.query(*queries), strict=True) if not series]


@pytest.mark.begins_overuse
def test_overuse_is_seen_within_seconds(scene, tmp_path):
    lab.eventually(lambda: warnings(scene) == SEEN, seconds=30)
    card = read_pod(scene.pods()["neighbour"]).grant["main"][0].uuid

    objects = monitoring_objects()
    with prometheus.running(tmp_path, objects["ServiceMonitor"], objects["PrometheusRule"][0]["spec"]):
        lab.eventually(lambda: len(prometheus.query("up == 1")[0]) == len(lab.WORKERS) + 1, seconds=30)
        # Rules that were judged before every target's first scrape raise alerts that the next round clears.
        lab.settles(lambda: check_figures(scene, card), seconds=15)
        lab.settles(lambda: check_dashboard(json.loads(objects["ConfigMap"][0]["data"]["hami-gpu.json"])), seconds=15)
        lab.settles(lambda: check_alerts(scene), seconds=15)


@pytest.mark.ends_overuse
def test_overuse_is_evicted_after_a_minute(scene):
    lab.eventually(lambda: "greedy" not in scene.pods() or time.sleep(1), seconds=90)
    ended = {("greedy", "GpuOveruseEvicted"), ("guarded", "GpuOveruseEvictionFailed")}
    lab.eventually(lambda: warnings(scene) == SEEN | ended, seconds=15)
    events = lab.get("-n", scene.name, "events", "--field-selector=involvedObject.name=greedy")["items"]
    at = {one["reason"]: datetime.fromisoformat(one["metadata"]["creationTimestamp"]) for one in events}
    assert (at["GpuOveruseEvicted"] - at["BindingSucceed"]).total_seconds() >= 60
    assert scene.pods("Running").keys() == {"neighbour", "guarded", "stray"}

    scene.kubectl("delete", "pod", "guarded")
    lab.eventually(lambda: OVERUSE_ANNOTATION not in lab.get("node", NODE)["metadata"]["annotations"], seconds=15)
