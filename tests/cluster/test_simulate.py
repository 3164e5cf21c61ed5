"""One lab loses its drivers and gets simulated ones. The tests run in order, each on what the last one left."""

import json
import subprocess

import pytest
import yaml

from hami.model.cards import REGISTER_ANNOTATION
from hami.model.nodes import read_node
from hami.model.pods import read_pod
from tests.support import lab
from tests.support.objects import container

pytestmark = pytest.mark.extended

OLD_CONTAINERD, NEW_CONTAINERD = lab.WORKERS
ALL_CARDS = {"nvml-mock.nvidia.com/devices": "true"}
LIST_CARDS = "nvidia-smi --query-gpu=uuid --format=csv,noheader"
TRACES = "grep -ci 'nvidia\\|libcuda' /proc/mounts; ls /dev | grep -c nvidia; true"
REMOVE_DRIVER = (
    "systemctl disable --now nvidia-simulator && rm /usr/bin/nvidia-* /usr/lib/*-linux-gnu/lib{cuda,nvidia-ml}.so*"
)
SIMULATION = {
    "hami_simulate": True,
    "hami_simulate_cards": ["T4", "B200"],
    "hami_values": {
        "devicePlugin": {"xidQuietSeconds": 1},
        "mockDevicePlugin": {
            "nodeCards": {NEW_CONTAINERD: ["H100", "custom:NVIDIA A10G:23028"]},
            "nri": {"excludedNamespaces": ["kube-public"]},
        },
    },
}
# Holds a block for good, and ends if it can no longer write to it.
HOLD_MEMORY = """
import ctypes, pathlib, time
cuda, context, block, word = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_uint32(7)
assert not (cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) or cuda.cuCtxSetCurrent(context))
assert not cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(512 << 20))
pathlib.Path("/tmp/holding").touch()
while True:
    assert not cuda.cuMemcpyHtoD_v2(block, ctypes.byref(word), ctypes.c_size_t(4))
    time.sleep(0.5)
"""


@pytest.fixture(scope="module")
def tenant():
    lab.ensure_untouched()
    lab.spoil()
    yield lab.Tenant("default")
    subprocess.run([lab.CHECKOUT / "lab/down"], check=True)  # Its nodes are no longer what other tests expect.


def simulators(node):
    selectors = ["-l", "app.kubernetes.io/component=hami-mock-device-plugin", f"--field-selector=spec.nodeName={node}"]
    return lab.get("pods", "-n", "hami-system", *selectors)["items"]


def log_of_simulator(node):
    return lab.kubectl("logs", "-n", "hami-system", simulators(node)[0]["metadata"]["name"])


def cards_of(node):
    return json.loads(lab.get("node", node)["metadata"]["annotations"][REGISTER_ANNOTATION])


def on(node, name, *containers, **options):
    return lab.manifest(f"{name}-{node}", *containers, nodeSelector={"kubernetes.io/hostname": node}, **options)


def seen_by(tenant, pod, script=LIST_CARDS, name="main"):
    return tenant.kubectl("exec", pod, "-c", name, "--", "sh", "-c", script).split()


def granted(tenant, pod):
    return [part.uuid for part in read_pod(tenant.pods()[pod]).grant["main"]]


def test_plain_helm_needs_no_label_and_points_the_agent_at_the_simulator(tenant):
    images = ("scheduler.extender", "devicePlugin", "mockDevicePlugin")
    helm = ["helm", "template", "runtime/chart", "--kube-version=1.30.0", "--set=mockDevicePlugin.enabled=true"]
    helm += [f"--set={section}.image.repository=image" for section in images]
    objects = [item for item in yaml.safe_load_all(lab.run(*helm).output) if item and item["kind"] == "DaemonSet"]
    agent, simulator = (item["spec"]["template"]["spec"] for item in objects)
    assert agent["nodeSelector"] == simulator["nodeSelector"] == {"kubernetes.io/os": "linux"}
    assert simulator["containers"][0]["env"][1]["value"] in " ".join(agent["containers"][0]["command"])
    assert lab.attempt(*helm, "--set=devicePlugin.runtimeClassName=nvidia").says("which simulated GPUs")


def test_preflight_refuses_a_node_with_a_driver(tenant):
    lab.ssh(NEW_CONTAINERD, REMOVE_DRIVER)
    result = lab.playbook("site", **SIMULATION)
    assert (result.status != 0, result.changes) == (True, 0), result.output
    assert result.says("1 problem; nothing was changed. - worker-1: the node has a real NVIDIA driver"), result.output


def test_a_kubeconfig_alone_serves_a_bare_node_and_the_daemon_set_refuses_the_others(tenant):
    registry, base = lab.run("printenv", "HAMI_LAB_REGISTRY", "HAMI_LAB_BASE_IMAGE").output.split()
    variables = SIMULATION | {
        "hami_image_registry": registry,
        "hami_image_base": base,
        "hami_kube_scheduler_image": f"{registry}/kube-scheduler",
    }
    result = lab.playbook("site", "--inventory=localhost,", **variables)
    assert result.says("label worker-1, worker-2 as GPU nodes"), result.output
    assert result.says("GPUs cannot be simulated: - worker-1 has a real NVIDIA driver"), result.output

    lab.ssh(OLD_CONTAINERD, REMOVE_DRIVER)
    lab.eventually(lambda: "NRI is off on worker-1" in log_of_simulator(OLD_CONTAINERD))
    assert not simulators(OLD_CONTAINERD)[0]["status"]["containerStatuses"][0]["ready"]
    assert lab.ssh(OLD_CONTAINERD, "ls -A /run/hami") == ""

    lab.kubectl("label", "node", OLD_CONTAINERD, "gpu-")
    result = lab.playbook("site", "--inventory=localhost,", **variables)
    assert result.says("2 simulated cards on 1 node"), result.output
    assert result.says("1 x NVIDIA A10G (23028 MiB)"), result.output
    assert result.says("Smoke Job on worker-2: Test PASSED"), result.output


def test_over_ssh_nri_is_turned_on_and_no_registry_is_needed(tenant):
    generated = '[plugins."io.containerd.nri.v1.nri"]\n  disable = true\n'
    lab.run("ssh", OLD_CONTAINERD, "cat >> /etc/containerd/config.toml", stdin=generated)
    result = lab.playbook("site", **SIMULATION, hami_image_registry="")
    assert result.says("give containerd NRI and restart it on worker-1;"), result.output
    assert result.says("Smoke Job on worker-1, worker-2: Test PASSED"), result.output
    assert lab.playbook("site", "--check", **SIMULATION, hami_image_registry="").says("Plan: nothing to change")


def test_each_container_gets_what_the_rules_say(tenant):
    holder = container(gpumem=2000, extra={"command": ["python3", "-c", HOLD_MEMORY]})
    loose = container("loose", extra={"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]})
    excluded = lab.Tenant("kube-public")
    for node in lab.WORKERS:
        tenant.create(
            on(node, "holder", holder, loose),
            on(node, "watcher", container(), annotations=ALL_CARDS),
            on(node, "out", container(), annotations=ALL_CARDS | {"nvml-mock.nvidia.com/inject": "false"}),
        )
    excluded.create(on(NEW_CONTAINERD, "watcher", container(), annotations=ALL_CARDS))
    refused = tenant.create(
        lab.manifest("imex", container(), annotations={"nvml-mock.nvidia.com/imex-channels": "true"})
    )
    assert refused.says("IMEX channels are not simulated")
    tenant.wait_for(6)
    excluded.wait_for(1)
    for node in lab.WORKERS:
        assert seen_by(tenant, f"holder-{node}") == granted(tenant, f"holder-{node}")
        assert seen_by(tenant, f"watcher-{node}") == [card["id"] for card in cards_of(node)]
        assert seen_by(tenant, f"holder-{node}", TRACES, "loose") == seen_by(tenant, f"out-{node}", TRACES) == ["0"] * 2
    assert seen_by(excluded, f"watcher-{NEW_CONTAINERD}", TRACES) == ["0"] * 2


def test_restarts_disturb_no_running_pod(tenant):
    used = "nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits"
    for node in lab.WORKERS:
        lab.eventually(lambda node=node: seen_by(tenant, f"holder-{node}", "ls /tmp") == ["holding"])
    before = [seen_by(tenant, f"watcher-{node}", used) for node in lab.WORKERS]
    assert all(max(map(int, cards)) > 512 for cards in before)

    lab.kubectl("delete", "pods", "-n", "hami-system", "-l", "app.kubernetes.io/component=hami-mock-device-plugin")
    for node in lab.WORKERS:
        lab.eventually(lambda node=node: [pod["status"]["phase"] for pod in simulators(node)] == ["Running"])
        lab.eventually(lambda node=node: "INFO ready" in log_of_simulator(node))
        lab.ssh(node, "systemctl restart containerd")
    for node in lab.WORKERS:
        lab.eventually(lambda node=node: lab.attempt("kubectl", "logs", f"holder-{node}").status == 0)
        lab.eventually(lambda node=node: log_of_simulator(node).count("INFO ready") == 2)
        tenant.create(on(node, "later", container(), annotations=ALL_CARDS))
    tenant.wait_for(8)
    assert [seen_by(tenant, f"later-{node}", used) for node in lab.WORKERS] == before


def test_one_command_breaks_a_card_and_another_heals_it(tenant):
    command = ["exec", "-n", "hami-system", simulators(NEW_CONTAINERD)[0]["metadata"]["name"], "--", "nvidia-simulator"]
    for action, health in (("lose", [True, False]), ("heal", [True, True])):
        lab.kubectl(*command, action, "1")
        lab.eventually(lambda health=health: [card["health"] for card in cards_of(NEW_CONTAINERD)] == health)


def test_the_cards_are_back_after_a_reboot(tenant):
    def boot():
        return lab.get("node", OLD_CONTAINERD)["status"]["nodeInfo"]["bootID"]

    tenant.kubectl("delete", "pods", "--all")
    cards, first_boot = [card["id"] for card in cards_of(OLD_CONTAINERD)], boot()
    lab.attempt("ssh", OLD_CONTAINERD, "systemctl reboot")
    lab.eventually(lambda: boot() != first_boot and read_node(lab.get("node", OLD_CONTAINERD)).offers_its_cards)
    tenant.create(on(OLD_CONTAINERD, "both", container(gpu=2, gpumem=1000)))
    tenant.wait_for(1)
    assert seen_by(tenant, f"both-{OLD_CONTAINERD}") == cards
