import json
import os
from pathlib import Path

import pytest
import yaml

from hami.model.pods import read_pod
from tests.support import lab
from tests.support.objects import container

ON_THE_A100 = {"nvidia.com/use-gputype": "A100"}
TOTAL = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
HOSTNAME = "kubernetes.io/hostname"


def labelled(item, **labels):
    item["metadata"]["labels"] = labels
    return item


def nodes_of(pods):
    return {name: item["spec"]["nodeName"] for name, item in pods.items()}


def events_say(tenant, pod, *texts):
    lab.eventually(lambda: all(text in tenant.kubectl("events", "--for", f"pod/{pod}") for text in texts), seconds=60)


def test_node_name_affinity_and_topology_spread_keep_their_effect(tenant):
    tenant.create(lab.manifest("named", container(gpumem=5000), nodeName="worker-1"))
    tenant.wait_for(1)
    events_say(tenant, "named", "FilteringSucceed", "BindingSucceed")
    # Binpack alone would send all of these to worker-1.
    term = {
        "weight": 1,
        "preference": {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": ["worker-2"]}]},
    }
    affinity = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [term]}}
    spread = {
        "maxSkew": 1,
        "topologyKey": HOSTNAME,
        "whenUnsatisfiable": "ScheduleAnyway",
        "labelSelector": {"matchLabels": {"app": "web"}},
    }
    web = [
        labelled(lab.manifest(f"web-{n}", container(gpumem=1000), topologySpreadConstraints=[spread]), app="web")
        for n in range(2)
    ]
    tenant.create(lab.manifest("prefers", container(gpumem=1000), affinity=affinity), *web)
    placed = nodes_of(tenant.wait_for(4))
    assert (placed["named"], placed["prefers"]) == ("worker-1", "worker-2")
    assert {placed["web-0"], placed["web-1"]} == set(lab.WORKERS)


def test_a_quota_counts_true_totals_and_raising_it_wakes_a_pod(tenant):
    tenant.kubectl("create", "quota", "gpus", "--hard=limits.nvidia.com/gpumem=5000")
    too_much = lab.manifest("three", container(gpu=3, gpumem=2048))
    lab.eventually(
        lambda: tenant.attempt("create", "--dry-run=server", "-f", "-", stdin=json.dumps(too_much)).says(
            "exceeding resource quota gpus"
        )
    )
    tenant.create(
        lab.manifest("two", container(gpu=2, gpumem=2048)), lab.manifest("tenth", container(gpumem_percentage=10))
    )
    events_say(tenant, "tenth", "ResourceQuotaNotFit", "ResourceQuota gpus leaves nvidia.com/gpumem: 904")
    tenant.kubectl("patch", "quota", "gpus", "-p", '{"spec":{"hard":{"limits.nvidia.com/gpumem":"20k"}}}')
    tenant.wait_for(2, seconds=45)
    metrics = lab.kubectl(
        "get", "--raw", "/api/v1/namespaces/hami-system/services/hami-scheduler:monitor/proxy/metrics"
    )
    assert (
        f'hami_resource_quota_limit{{namespace="{tenant.name}",quota_name="nvidia.com/gpumem",zone="vGPU"}} 20000'
        in metrics
    )


def test_a_higher_priority_preempts_the_cheapest_slice_that_no_budget_protects(tenant):
    sizes = {"guarded": 10000, "cheap": 12000, "dear": 18000}
    tenant.kubectl("create", "pdb", "guard", "--selector=app=guarded", "--min-available=1")
    tenant.create(
        *(
            labelled(lab.manifest(name, container(gpumem=mib), annotations=ON_THE_A100), app=name)
            for name, mib in sizes.items()
        )
    )
    tenant.wait_for(3)
    tenant.create(lab.manifest("waits", container(gpumem=9000), annotations=ON_THE_A100))
    events_say(tenant, "waits", "the largest request that fits now is nvidia.com/gpu: 1, nvidia.com/gpumem: 960")
    lab.kubectl("create", "priorityclass", tenant.name, "--value=1000")
    try:
        urgent = lab.manifest("urgent", container(gpumem=9000), annotations=ON_THE_A100, priorityClassName=tenant.name)
        lab.eventually(lambda: tenant.create(urgent).status == 0)
        lab.eventually(lambda: "urgent" in tenant.pods("Running"), seconds=45)
    finally:
        lab.kubectl("delete", "priorityclass", tenant.name)
    phases = {name: item["status"]["phase"] for name, item in tenant.pods().items()}
    assert phases == {"guarded": "Running", "dear": "Running", "urgent": "Running", "waits": "Pending"}


def test_a_marked_namespace_may_lift_its_limits(tenant):
    lab.kubectl("label", "namespace", tenant.name, "hami.io/trusted=true")
    variables = {"off": ("CUDA_DISABLE_CONTROL", "true"), "raised": ("CUDA_DEVICE_MEMORY_LIMIT_0", "5000m")}
    pods = [
        lab.manifest(
            pod, container(gpumem=2000, extra={"env": [{"name": name, "value": value}]}), annotations=ON_THE_A100
        )
        for pod, (name, value) in variables.items()
    ]
    tenant.create(*pods)
    tenant.wait_for(2)
    assert [tenant.execute(name, *TOTAL) for name in variables] == ["40960", "5000"]


@pytest.mark.beside_overuse
def test_an_annotation_on_the_deployment_instead_of_its_pods_gets_a_warning(tenant):
    deployment = yaml.safe_load((lab.CHECKOUT / "examples/shared-card.yaml").read_text())

    def warns():
        result = tenant.attempt("create", "--dry-run=server", "-f", "-", stdin=json.dumps(deployment))
        return result.says("nvidia.com/use-gputype does nothing here")

    assert not warns()
    deployment["metadata"]["annotations"] = deployment["spec"]["template"]["metadata"].pop("annotations")
    assert warns()


@pytest.mark.beside_overuse
def test_the_extender_cannot_be_reached_from_outside_its_pod(installed):
    pods = lab.get("pods", "-n", "hami-system", "-l", "hami.io/scheduler-role=leader")["items"]
    address, node = pods[0]["status"]["podIP"], pods[0]["spec"]["nodeName"]
    statuses = [
        lab.ssh(node, f"curl -sk -o /dev/null -w '%{{http_code}}' -d '{{}}' {url}/bind || true")
        for url in (f"http://{address}:9080", f"https://{address}:9443", f"http://{address}:9395")
    ]
    assert statuses == ["000", "404", "404"]


CORPUS = os.environ.get("HAMI_CORPUS")


@pytest.mark.skipif(not CORPUS, reason="HAMI_CORPUS is not set")
@pytest.mark.beside_overuse
def test_published_manifests_are_admitted_with_no_warning(tenant):
    reviewed = 0
    for path in sorted(Path(CORPUS, "pods").glob("*.yaml")):
        for item in filter(None, yaml.safe_load_all(path.read_text())):
            template = item if item["kind"] == "Pod" else item.get("spec", {}).get("template")
            if template:
                metadata = {"name": "p", "annotations": template.get("metadata", {}).get("annotations", {})}
                pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
                admitted = json.loads(
                    tenant.kubectl("create", "--dry-run=server", "-ojson", "-f", "-", stdin=json.dumps(pod))
                )
                assert admitted["spec"]["schedulerName"] == "hami-scheduler", path.name
                assert read_pod(admitted).requests, path.name
                reviewed += 1
    assert reviewed
