"""A small chart that has the names, labels and values of Project HAMi's, and the pods that its scheduler leaves."""

import json

from tests.support import lab, other_plugin
from tests.support.objects import container

DEFAULTS = {
    "global": {"imageTag": "v2.7.1"},
    "scheduler": {"admissionWebhook": {"failurePolicy": "Ignore"}},
    "devicePlugin": {"deviceSplitCount": 10, "runtimeClassName": "", "gdsEnabled": None},
}


def objects(namespace, image, slots=10):
    def metadata(name, **more):
        return {"name": name, "labels": {"app.kubernetes.io/component": name, "helm.sh/chart": "hami-2.7.1"}, **more}

    def workload(kind, name, pod):
        selector = {"app.kubernetes.io/component": name, "app.kubernetes.io/instance": "hami"}
        template = {"metadata": {"labels": selector}, "spec": {"terminationGracePeriodSeconds": 1, **pod}}
        spec = {"selector": {"matchLabels": selector}, "template": template}
        return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata(name, namespace=namespace), "spec": spec}

    plugin, rbac = "hami-device-plugin", "rbac.authorization.k8s.io"
    scheduler = {
        "containers": [{"name": "vgpu-scheduler-extender", "image": image, "command": ["sleep", "infinity"]}],
        "volumes": [{"name": "tls-config", "secret": {"secretName": "hami-scheduler-tls", "optional": True}}],
    }
    agent = {
        "serviceAccountName": plugin,
        "nodeSelector": {"gpu": "on"},
        "containers": [other_plugin.container(image, "device-plugin", slots, "/usr/local/vgpu")],
        "volumes": other_plugin.VOLUMES,
    }
    webhook = {
        "name": "vgpu.hami.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": "hami-scheduler", "namespace": namespace}},
    }
    return [
        workload("Deployment", "hami-scheduler", scheduler),
        workload("DaemonSet", plugin, agent),
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata(plugin, namespace=namespace)},
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": metadata(plugin, namespace=namespace),
            "data": {"config.json": "{}"},
        },
        {
            "apiVersion": f"{rbac}/v1",
            "kind": "ClusterRoleBinding",
            "metadata": metadata(plugin),
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": plugin, "namespace": namespace}],
        },
        {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": "hami-webhook"},
            "webhooks": [webhook],
        },
    ]


def install(folder, namespace, values):
    (folder / "templates").mkdir()
    chart = {"apiVersion": "v2", "name": "hami", "version": "2.7.1", "appVersion": "2.7.1"}
    (folder / "Chart.yaml").write_text(json.dumps(chart))
    (folder / "values.yaml").write_text(json.dumps(DEFAULTS))
    slots = values["devicePlugin"]["deviceSplitCount"]
    for number, item in enumerate(objects(namespace, other_plugin.push_image(), slots)):
        (folder / f"templates/{number}.yaml").write_text(json.dumps(item, indent=1))
    lab.run("helm", "install", "hami", folder, f"--namespace={namespace}", "--values=-", stdin=json.dumps(values))


def placed_pod(name, node, uuid, memory, **spec):
    annotations = {
        "hami.io/vgpu-node": node,
        "hami.io/bind-phase": "allocating",
        "hami.io/vgpu-devices-allocated": f"{uuid},NVIDIA,{memory},0:;",
    }
    spec |= {"nodeName": node, "schedulerName": "hami-scheduler"}
    return lab.manifest(name, container(gpu=1, gpumem=memory), annotations=annotations, **spec)
