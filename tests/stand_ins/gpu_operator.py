"""A stand-in for the GPU Operator's controller: node labels, RuntimeClasses and the device plugin's DaemonSet."""

from tests.stand_ins.api import apply, cluster, define, keep_reconciling, remove
from tests.support import lab, other_plugin

NAMESPACE = "gpu-operator"
POLICIES = "/apis/nvidia.com/v1/clusterpolicies"
DAEMON_SETS = f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets"
CLASSES = "/apis/node.k8s.io/v1/runtimeclasses"
OPERANDS = ("driver", "container-toolkit", "device-plugin", "operator-validator", "client")


def plugin(image):
    selector = {"nvidia.com/gpu.deploy.device-plugin": "true"}
    item = other_plugin.daemon_set(image, selector=selector, namespace=NAMESPACE)
    item["spec"]["selector"]["matchLabels"] = item["spec"]["template"]["metadata"]["labels"] = {
        "app": other_plugin.NAME
    }
    pod = item["spec"]["template"]["spec"]
    pod["volumes"].append({"name": "driver", "hostPath": {"path": "/run/nvidia/driver/usr", "type": "Directory"}})
    pod["containers"][0]["volumeMounts"].append({"name": "driver", "mountPath": "/host/usr"})
    return item


def reconcile(image):
    for policy in cluster.items(POLICIES):
        for name in lab.WORKERS:
            metadata = cluster.get(f"/api/v1/nodes/{name}")["metadata"]
            wanted = ["nvidia.com/gpu.present", *(f"nvidia.com/gpu.deploy.{operand}" for operand in OPERANDS)]
            if missing := {label: "true" for label in wanted if not metadata["labels"].get(label)}:
                cluster.patch(f"/api/v1/nodes/{name}", {"metadata": {"labels": missing}})
        has_cdi = policy["spec"]["cdi"]["enabled"]
        for name, is_wanted in {"nvidia": True, "nvidia-cdi": has_cdi, "nvidia-legacy": has_cdi}.items():
            if is_wanted:
                kind = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass"}
                apply(CLASSES, {**kind, "metadata": {"name": name}, "handler": name})
            else:
                remove(f"{CLASSES}/{name}")
        if policy["spec"]["devicePlugin"].get("enabled", True):
            apply(DAEMON_SETS, plugin(image))
        else:
            remove(f"{DAEMON_SETS}/{other_plugin.NAME}")
        status = {"status": {"state": "ready", "namespace": NAMESPACE}}
        cluster.patch(f"{POLICIES}/{policy['metadata']['name']}/status", status)


if __name__ == "__main__":
    define("nvidia.com", "ClusterPolicy", "clusterpolicies", subresources={"status": {}})
    labels = {"pod-security.kubernetes.io/enforce": "privileged"}
    apply(
        "/api/v1/namespaces",
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": labels}},
    )
    stock_image = other_plugin.push_image()
    keep_reconciling(lambda: reconcile(stock_image))
