import json

import pytest

from hami.model.nodes import read_node
from hami.model.pods import read_pod
from tests.support import lab
from tests.support.objects import container

SHOW_CARDS = ["nvidia-smi", "--query-gpu=uuid,memory.total", "--format=csv,noheader,nounits"]
ON_WORKER_1 = {"nodeSelector": {"kubernetes.io/hostname": "worker-1"}}
SPEC = "/var/run/cdi/k8s.device-plugin.nvidia.com-gpu.json"
USUAL_CARDS = "nvidia-simulator reinstall --cards T4,A100-40GB"
SEES_ALL = {"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]}


def site(**plugin_values):
    """Always with a short quiet time, so that the agents are not replaced for that alone."""
    result = lab.playbook("site", hami_values={"devicePlugin": {"xidQuietSeconds": 3, **plugin_values}})
    assert result.status == 0, result.output
    return result


@pytest.fixture(scope="module", autouse=True)
def usual_values_afterwards():
    yield
    lab.run("ansible-playbook", "hami.gpu.site")


def worker_1():
    return read_node(lab.get("node", "worker-1"))


def agent_on_worker_1():
    selectors = ["-l", "app.kubernetes.io/component=hami-device-plugin", "--field-selector=spec.nodeName=worker-1"]
    return lab.get("pods", "-n", "hami-system", *selectors)["items"][0]


def assert_sees_its_grant(tenant, name):
    item = lab.eventually(lambda: tenant.pods("Running").get(name))
    (part,) = read_pod(item).grant["main"]
    assert tenant.execute(name, *SHOW_CARDS) == f"{part.uuid}, {part.memory_mib}"


def run_on_worker_1(tenant, name, memory=1000, **options):
    assert tenant.create(lab.manifest(name, container(gpumem=memory), **ON_WORKER_1, **options)).status == 0
    assert_sees_its_grant(tenant, name)


@pytest.mark.extended
@pytest.mark.parametrize("strategy", ["envvar", "volume-mounts", "cdi-annotations"])
def test_a_pod_runs_on_both_containerd_versions(installed, strategy):
    assert site(deviceListStrategy=strategy).says("Smoke Job on worker-1, worker-2: Test PASSED")


@pytest.mark.extended
def test_mig_instances_and_a_nodes_own_configuration(tenant):
    entry = {"name": "worker-2", "devicesplitcount": 3, "filterdevices": {"index": [0]}}
    try:
        lab.ssh("worker-1", "nvidia-simulator reinstall --cards A100:1g.5gb+1g.5gb+3g.20gb")
        result = site(migStrategy="mixed", nodeConfiguration={"config": json.dumps({"nodeconfig": [entry]})})
        assert result.says("worker-1: MIG instances only")
        assert lab.get("node", "worker-2")["status"]["allocatable"]["nvidia.com/gpu"] == "6"
        tenant.create(lab.manifest("mig", container(**{"mig-3g.20gb": 1}, extra=SEES_ALL)))
        tenant.wait_for(1)
        assert tenant.execute("mig", "nvidia-smi", "-L").count("MIG ") == 1
    finally:
        lab.ssh("worker-1", USUAL_CARDS)
    lab.eventually(lambda: worker_1().offers_its_cards)


@pytest.mark.extended
def test_cdi_survives_a_new_driver_and_a_reboot(tenant):
    assert site().says("Smoke Job on worker-1, worker-2: Test PASSED")
    try:
        lab.ssh("worker-1", f"{USUAL_CARDS} --driver-version 570.172.08")
        lab.eventually(lambda: "570.172.08" in lab.ssh("worker-1", f"cat {SPEC}"))
        lab.eventually(lambda: worker_1().offers_its_cards)
        run_on_worker_1(tenant, "new-driver")
    finally:
        lab.ssh("worker-1", USUAL_CARDS)
    boot = lab.get("node", "worker-1")["status"]["nodeInfo"]["bootID"]
    lab.attempt("ssh", "worker-1", "systemctl reboot")
    lab.eventually(lambda: lab.get("node", "worker-1")["status"]["nodeInfo"]["bootID"] != boot)
    lab.eventually(
        lambda: lab.attempt("ssh", "worker-1", f"test -e {SPEC}").status == 0 and worker_1().offers_its_cards
    )
    run_on_worker_1(tenant, "rebooted")


def test_a_fault_marks_one_card_names_its_tenants_and_clears(tenant):
    site()
    run_on_worker_1(tenant, "on-t4", annotations={"nvidia.com/use-gputype": "T4"})
    lab.ssh("worker-1", "nvidia-simulator lose 0")
    try:
        lab.eventually(lambda: worker_1().allocatable == 10)
        assert [card.healthy for card in worker_1().cards] == [False, True]
        lab.eventually(lambda: "GpuUnhealthy" in tenant.kubectl("events", "--for", "pod/on-t4"))
        assert f"{tenant.name}/on-t4" in lab.kubectl("describe", "node", "worker-1").rpartition("Events:")[2]
        run_on_worker_1(tenant, "on-the-other")
        lab.ssh("worker-1", "nvidia-simulator lose 1")
        lab.eventually(lambda: worker_1().allocatable == 0)
        tenant.create(lab.manifest("waits", container(gpumem=1000), **ON_WORKER_1))
        lab.eventually(lambda: "Insufficient nvidia.com/gpu" in tenant.kubectl("events", "--for", "pod/waits"))
    finally:
        lab.ssh("worker-1", "nvidia-simulator heal 0; nvidia-simulator heal 1")
    lab.eventually(lambda: worker_1().allocatable == 20)
    assert_sees_its_grant(tenant, "waits")
    run_on_worker_1(tenant, "back", annotations={"nvidia.com/use-gputype": "T4"})


def test_a_workload_outlives_restarts_of_the_agent_containerd_and_the_kubelet(tenant):
    works = "while nvidia-smi -L >/dev/null; do sleep 0.2; done"
    tenant.create(lab.manifest("steady", container(gpumem=2000, extra={"command": ["sh", "-c", works]}), **ON_WORKER_1))
    tenant.wait_for(1)
    lab.kubectl("delete", "pod", "-n", "hami-system", agent_on_worker_1()["metadata"]["name"])
    lab.ssh("worker-1", "systemctl restart containerd kubelet")
    site()
    assert_sees_its_grant(tenant, "steady")


def test_a_pod_recreated_under_its_name_and_a_sidecar_get_their_own_grants(tenant):
    for memory in (1000, 2000, 3000):
        sidecar = container(
            "side", gpumem=memory + 500, extra={"restartPolicy": "Always", "command": ["sleep", "infinity"]}
        )
        run_on_worker_1(tenant, "web-0", memory, initContainers=[sidecar])
        assert tenant.kubectl("exec", "web-0", "-c", "side", "--", *SHOW_CARDS).split()[-1] == str(memory + 500)
        tenant.kubectl("delete", "pod", "web-0", "--force")


def test_a_debugging_container_sees_no_card(tenant):
    run_on_worker_1(tenant, "slice")
    debug = ["debug", "slice", "-c", "debugger", "--image=python:3.13-slim", "--profile=baseline"]
    tenant.kubectl(*debug, "--env=NVIDIA_VISIBLE_DEVICES=all", "--", "ls", "/dev")
    listing = lab.eventually(
        lambda: "null" in (log := tenant.attempt("logs", "slice", "-c", "debugger").output) and log
    )
    assert "nvidia" not in listing
