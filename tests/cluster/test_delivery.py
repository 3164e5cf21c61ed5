"""From an untouched lab to one that shares GPUs without a network, and back."""

import re

from lab.layout import ACCESS, STATE
from tests.support import lab
from tests.support.objects import container

BUNDLE = STATE / "bundle.tar"  # Where the scenario `offline` puts it.
NODE_STATE = """
find /etc -type f -exec sha256sum {} +
find /etc /var/lib/hami /run/hami 2>/dev/null
find /usr/local -maxdepth 2
find /run/cdi /var/lib/kubelet/device-plugins -name '*nvidia*' 2>/dev/null
ctr --namespace k8s.io images list --quiet | sed -n '/^localhost/p'
"""
KINDS = (
    "namespaces,clusterroles,clusterrolebindings,mutatingwebhookconfigurations,validatingadmissionpolicies,"
    "validatingadmissionpolicybindings,runtimeclasses,priorityclasses,configmaps,secrets,leases,daemonsets,deployments"
)
# What Kubernetes itself adds in a new cluster's first minute.
KUBERNETES_OWN = (
    r"Lease (apiserver-|worker-|control-plane)|ConfigMap (kube-|extension-apiserver-)|\S+: \(?'?[\w.]*kubernetes\.io/"
)


def site_state():
    state = {f"{node}: {line}" for node in lab.WORKERS for line in lab.ssh(node, NODE_STATE).splitlines()}
    state |= {f"{item['kind']} {item['metadata']['name']}" for item in lab.get(KINDS, "--all-namespaces")["items"]}
    for node in lab.get("nodes")["items"]:
        metadata, status = node["metadata"], node["status"]
        marks = [*metadata["labels"].items(), *metadata["annotations"], *status["capacity"], *status["allocatable"]]
        state |= {f"{metadata['name']}: {mark}" for mark in marks}
    return state


def succeeded(result):
    assert result.status == 0, result.output
    return result


def inventory_without(host, folder):
    path = folder / "inventory.ini"
    path.write_text(re.sub(rf"^{host} .*\n", "", (ACCESS / "inventory.ini").read_text(), flags=re.MULTILINE))
    return path


def skip_the_kubelets_five_minutes(node):
    """Afterwards the kubelet has forgotten the plugin, and has set the capacity to 0."""
    checkpoint = "/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"
    lab.ssh(node, f"systemctl stop kubelet && rm {checkpoint}")
    patch = '{"status": {"capacity": {"nvidia.com/gpu": "0"}}}'
    lab.kubectl("patch", "node", node, "--subresource=status", "--patch", patch)
    lab.ssh(node, "systemctl start kubelet")


def test_a_site_is_installed_from_a_bundle_and_removed_without_a_trace(uninstalled_again, tmp_path):
    lab.eventually(lambda: lab.get("configmap", "kube-root-ca.crt") and lab.get("serviceaccount", "default"))
    before = site_state()
    lab.molecule("offline")

    damaged = tmp_path / "damaged.tar"
    with BUNDLE.open("rb") as whole:
        damaged.write_bytes(whole.read(16 << 20))
    refused = lab.playbook("site", hami_bundle=str(damaged))
    assert (bool(refused.status), refused.changes, refused.says("is damaged")) == (True, 0, True), refused.output

    succeeded(lab.playbook("site", hami_bundle=str(BUNDLE)))
    scheduler = lab.get("deployment", "hami-scheduler", "-n", "hami-system")["spec"]["template"]["spec"]
    assert ["@sha256:" in one["image"] for one in scheduler["containers"]] == [True, True]

    tenant = lab.Tenant("default")
    succeeded(tenant.create(lab.manifest("tenant", container(gpu=1, gpumem=1024))))
    tenant.wait_for(1)
    installed = site_state()
    refused = lab.playbook("uninstall")
    assert refused.status and refused.says("1 GPU pod: default/tenant"), refused.output
    preview = succeeded(lab.playbook("uninstall", "--check", "--diff", hami_uninstall_gpu_pods="delete"))
    for text in ("-DaemonSet hami-device-plugin", "-Node worker-1: label gpu=on", "-/usr/local/vgpu/shims/"):
        assert preview.says(text), preview.output
    assert site_state() == installed

    # SSH reaches one node; a pod cleans the other as far as a pod can.
    options = [
        "-i",
        inventory_without("worker-2", tmp_path),
        "-e",
        "hami_uninstall_gpu_pods=delete hami_uninstall_wait=no",
    ]
    first = lab.run("ansible-playbook", "hami.gpu.uninstall", *options)
    assert first.says("worker-2: our changes to the runtime, or our images. List them in gpu_nodes"), first.output
    assert [line for line in site_state() - before if re.search("vgpu|nvidia-gpu|/run/cdi", line)] == [], first.output
    assert tenant.pods() == {}

    for node in lab.WORKERS:
        skip_the_kubelets_five_minutes(node)
    lab.molecule("uninstall")
    lab.eventually(lambda: "Lease hami-maintenance" not in site_state())
    after = site_state()
    assert {line for line in after ^ before if not re.match(KUBERNETES_OWN, line)} == set()
