import json

import pytest

from tests.support import lab
from tests.support.objects import container

TOTAL = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
ON_WORKER_1 = {"kubernetes.io/hostname": "worker-1"}
SCHEDULER = ["-n", "hami-system", "deployment/hami-scheduler"]


def test_a_scheduler_outage_stops_only_gpu_pods_and_loses_no_grant(tenant):
    on_the_a100 = {"nvidia.com/use-gputype": "A100"}
    tenant.create(lab.manifest("before", container(gpumem=30000), annotations=on_the_a100))
    tenant.wait_for(1)
    second = lab.manifest("after", container(gpumem=30000), annotations=on_the_a100)
    lab.kubectl("scale", *SCHEDULER, "--replicas=0")
    try:
        lab.eventually(lambda: "hami-scheduler" not in lab.kubectl("get", "pods", "-n", "hami-system"))
        assert tenant.create(lab.manifest("plain", container())).status == 0
        assert tenant.create(second).says("vgpu.hami.io")
    finally:
        lab.kubectl("scale", *SCHEDULER, "--replicas=2")
    lab.eventually(lambda: tenant.create(second).status == 0)
    lab.eventually(lambda: "CardInsufficientMemory" in tenant.kubectl("events", "--for", "pod/after"))


def test_the_agent_serves_again_after_the_kubelet_restarts(tenant):
    tenant.create(lab.manifest("before", container(gpumem=1000), nodeSelector=ON_WORKER_1))
    tenant.wait_for(1)
    lab.ssh("worker-1", "systemctl restart kubelet")
    result = lab.playbook("site")
    assert (result.status, result.changes) == (0, 0), result.output
    tenant.create(lab.manifest("after", container(gpumem=2000), nodeSelector=ON_WORKER_1))
    tenant.wait_for(2)
    assert [tenant.execute(name, *TOTAL) for name in ("before", "after")] == ["1000", "2000"]


@pytest.mark.beside_overuse
def test_an_agents_token_changes_only_its_own_node(installed):
    (pod,) = lab.get(
        "pods",
        "-n",
        "hami-system",
        "-l",
        "app.kubernetes.io/component=hami-device-plugin",
        "--field-selector=spec.nodeName=worker-1",
    )["items"]
    bound = ["--bound-object-kind=Pod", f"--bound-object-name={pod['metadata']['name']}"]
    token = lab.kubectl("create", "token", "-n", "hami-system", "hami-device-plugin", *bound).strip()

    def patch(node):
        headers = f"-H 'Authorization: Bearer {token}' -H 'Content-Type: application/merge-patch+json'"
        url = f"https://127.0.0.1:6443/api/v1/nodes/{node}?dryRun=All"
        return json.loads(lab.ssh("control-plane", f"curl -sk -X PATCH {headers} -d '{{}}' {url}"))

    assert patch("worker-1")["kind"] == "Node"
    assert "only its own node" in patch("worker-2")["message"]
