import json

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
    started = container_status(tenant, "old")

    migration = lab.molecule("from_hami")
    assert migration.says("global.imageTag"), migration.output
    assert (container_status(tenant, "old"), other_plugin.offered()) == (started, [8, 18])
    on_it = {"nvidia.com/use-gpuuuid": a100}
    sizes = {"fits": 10000, "too-large": 11000}
    tenant.create(
        *(lab.manifest(name, container(gpumem=size), annotations=on_it) for name, size in reversed(sizes.items()))
    )
    lab.eventually(lambda: "CardInsufficientMemory" in tenant.kubectl("events", "--for", "pod/too-large"))
    assert tenant.wait_for(2).keys() == {"old", "fits"}

    lab.ssh("worker-1", f"ctr -n k8s.io tasks kill -s KILL {started['containerID'].rpartition('/')[2]}")
    lab.eventually(lambda: (now := container_status(tenant, "old"))["restartCount"] == 1 and now["ready"])
    assert tenant.execute("old", *SEEN) == a100
    assert tenant.execute("old", "cat", "/usr/local/vgpu/libvgpu.so") == "HAMi's library"

    back = lab.playbook("rollback")
    assert back.status == 0, back.output
    lab.eventually(lambda: other_plugin.offered() == [8, 12])
    assert lab.get("configmap", "-n", "kube-system", "hami-device-plugin")["data"] == edited
    assert lab.get("validatingadmissionpolicies")["items"] == []
    assert tenant.pods("Running").keys() == {"old", "fits"}
