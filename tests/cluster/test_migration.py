import json

import pytest

from tests.support import lab, other_plugin, stand_in_hami
from tests.support.load import tenant_named
from tests.support.objects import container

SEEN = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]


def card_of(node, model):
    cards = lab.ssh(node, "nvidia-smi --query-gpu=uuid,name --format=csv,noheader").splitlines()
    return next(line.partition(",")[0] for line in cards if model in line)


def container_status(tenant, name):
    return tenant.pods()[name]["status"]["containerStatuses"][0]


def test_hami_is_replaced_under_its_running_pod_and_can_be_brought_back(fresh, tmp_path):
    other_plugin.make_nvidia_the_default_runtime()
    lab.kubectl("label", "node", *lab.WORKERS, "gpu=on")
    values = {"global": {"imageTag": "v2.7.1-1"}, "devicePlugin": {"deviceSplitCount": 4}}
    stand_in_hami.install(tmp_path, "kube-system", values)
    # HAMi's manual has users edit this in place.
    edited = {"config.json": json.dumps({"nodeconfig": [{"name": "worker-2", "devicesplitcount": 6}]})}
    lab.kubectl("patch", "configmap", "-n", "kube-system", "hami-device-plugin", "-p", json.dumps({"data": edited}))
    lab.eventually(lambda: other_plugin.offered() == [8, 12])
    tenant, a100 = tenant_named("team"), card_of("worker-1", "A100")
    tenant.create(stand_in_hami.placed_pod("old", "worker-1", a100, 30000, restartPolicy="Always"))
    tenant.wait_for(1)
    started = container_status(tenant, "old")["containerID"]

    migration = lab.molecule("from_hami")
    assert migration.says("global.imageTag"), migration.output
    assert (container_status(tenant, "old")["containerID"], other_plugin.offered()) == (started, [8, 18])
    on_it = {"nvidia.com/use-gpuuuid": a100}
    sizes = {"fits": 10000, "too-large": 11000}
    tenant.create(
        *(lab.manifest(name, container(gpumem=size), annotations=on_it) for name, size in reversed(sizes.items()))
    )
    lab.eventually(lambda: "CardInsufficientMemory" in tenant.kubectl("events", "--for", "pod/too-large"))
    assert tenant.wait_for(2).keys() == {"old", "fits"}

    lab.ssh("worker-1", f"ctr -n k8s.io tasks kill -s KILL {started.rpartition('/')[2]}")
    lab.eventually(lambda: (now := container_status(tenant, "old"))["restartCount"] == 1 and now["ready"])
    assert tenant.execute("old", *SEEN) == a100
    assert tenant.execute("old", "cat", "/usr/local/vgpu/libvgpu.so") == "HAMi's library"

    back = lab.playbook("rollback")
    assert back.status == 0, back.output
    lab.eventually(lambda: other_plugin.offered() == [8, 12])
    assert lab.get("configmap", "-n", "kube-system", "hami-device-plugin")["data"] == edited
    assert lab.get("validatingadmissionpolicies")["items"] == []
    assert tenant.pods("Running").keys() == {"old", "fits"}


@pytest.mark.extended
def test_time_sliced_nodes_move_one_by_one_and_back(fresh, monkeypatch):
    other_plugin.make_nvidia_the_default_runtime()
    other_plugin.install(replicas=4)
    lab.eventually(lambda: other_plugin.offered() == [8, 12])
    assert lab.playbook("upgrade", "--check").says("3840 keeps 4 to a card")
    values = {"devices": {"nvidia": {"defaultMemory": 3840}}}
    monkeypatch.setenv("SITE_VALUES", json.dumps(values))
    tenant, theirs = tenant_named("team"), plugin_pods()

    def run(playbook, **variables):
        result = lab.playbook(playbook, hami_values=values, **variables)
        assert result.status == 0, result.output
        return result

    def memory_of_a_plain_pod(node):
        pod = lab.manifest("plain", container(gpu=1), nodeSelector={"kubernetes.io/hostname": node})
        lab.eventually(lambda: tenant.create(pod).status == 0)
        tenant.wait_for(1)
        total = tenant.execute("plain", "nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits")
        tenant.kubectl("delete", "pod", "plain")
        return int(total)

    assert run("upgrade").says("NVIDIA's plugin still serves worker-1, worker-2")
    run("rollout", hami_rollout_change="take_over", hami_rollout_nodes=["worker-1"])
    assert (other_plugin.offered(), plugin_pods()) == ([20, 12], {"worker-2": theirs["worker-2"]})
    assert memory_of_a_plain_pod("worker-1") == 3840 < memory_of_a_plain_pod("worker-2")

    lab.molecule("from_nvidia")
    assert (other_plugin.offered(), plugin_pods()) == ([20, 30], {})

    run("rollout", hami_rollout_change="hand_back", hami_rollout_nodes=["worker-1"])
    assert (other_plugin.offered(), list(plugin_pods())) == ([8, 30], ["worker-1"])
    assert memory_of_a_plain_pod("worker-1") > 3840


def plugin_pods():
    pods = lab.get("pods", "-n", other_plugin.NAMESPACE, "-l", "name=nvidia-device-plugin-ds")["items"]
    return {pod["spec"]["nodeName"]: pod["metadata"]["uid"] for pod in pods}
