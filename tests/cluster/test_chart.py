"""The chart and the module scc, on a real API server."""

import json
import os
from pathlib import Path

import pytest
import yaml

from tests.support import lab
from tests.support.chart import helm

NAMESPACE = "hami-system"
CORPUS = os.environ.get("HAMI_CORPUS")
SCCS = "securitycontextconstraints.security.openshift.io"
ANY_SCC = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": SCCS},
    "spec": {
        "group": "security.openshift.io",
        "scope": "Cluster",
        "names": {"kind": "SecurityContextConstraints", "plural": "securitycontextconstraints"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
            }
        ],
    },
}


def agent_on(node):
    selectors = ("-l", "app.kubernetes.io/component=hami-device-plugin", f"--field-selector=spec.nodeName={node}")
    return [pod["metadata"]["name"] for pod in lab.get("pods", "-n", NAMESPACE, *selectors)["items"]]


@pytest.mark.extended
def test_with_helm_4_the_agent_waits_for_the_toolkit_and_says_so(installed):
    node, gate = lab.WORKERS[0], "/run/test-validations"
    values = {
        "selinux": {"enabled": True},
        "devicePlugin": {
            "updateStrategy": {"type": "OnDelete"},
            "gpuOperatorToolkitReady": {"enabled": True, "hostPath": gate},
            "service": {"type": "NodePort"},
        },
    }
    upgrade = (helm(4), "upgrade", "hami", "runtime/chart", "-n", NAMESPACE, "--reuse-values", "--values=-")
    lab.run(*upgrade, stdin=json.dumps(values))

    def is_observed():
        daemon_set = lab.get("daemonset", "hami-device-plugin", "-n", NAMESPACE)
        return daemon_set["status"]["observedGeneration"] == daemon_set["metadata"]["generation"]

    lab.eventually(is_observed)
    lab.kubectl("delete", "pod", "-n", NAMESPACE, *agent_on(node))
    [pod] = lab.eventually(lambda: agent_on(node))
    logs = ("logs", "-n", NAMESPACE, pod, "-c", "toolkit-validation")
    lab.eventually(lambda: f"waiting for the GPU Operator to write {gate}/toolkit-ready" in lab.kubectl(*logs))
    assert lab.get("pod", pod, "-n", NAMESPACE)["status"]["phase"] == "Pending"
    label_of = 'python3 -c \'import os; print(os.getxattr("{}", "security.selinux"))\''.format
    assert "container_file_t:s0" in lab.ssh(node, label_of("/usr/local/vgpu/containers"))
    assert "container_file_t" not in lab.attempt("ssh", node, label_of("/usr/local")).output

    lab.ssh(node, f"touch {gate}/toolkit-ready")
    lab.kubectl("wait", "--for=condition=Ready", f"pod/{pod}", "-n", NAMESPACE, "--timeout=180s")
    result = lab.playbook("site")
    assert result.status == 0, result.output
    assert lab.get("daemonset", "hami-device-plugin", "-n", NAMESPACE)["spec"]["updateStrategy"]["type"] != "OnDelete"
    lab.ssh(node, f"rm -r {gate}")


@pytest.fixture
def scc(installed, tmp_path):
    """Runs the module once for each set of options, on a cluster that serves SCCs."""

    def run(*calls, flags=()):
        tasks = [{"hami.gpu.scc": options, "ignore_errors": True} for options in calls]
        (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
        result = lab.run("ansible-playbook", tmp_path / "play.yml", "--diff", *flags)
        outcomes = [line.partition(":")[0] for line in result.output.splitlines() if ": [localhost]" in line]
        return outcomes, result

    real = CORPUS and Path(CORPUS, "crds/security.openshift.io_securitycontextconstraints.yaml").read_text()
    lab.kubectl("create", "-f", "-", stdin=real or json.dumps(ANY_SCC))
    lab.eventually(lambda: lab.kubectl("get", "--raw=/apis/security.openshift.io/v1/securitycontextconstraints"))
    lab.eventually(lambda: SCCS in lab.kubectl("api-resources", "-o", "name"))
    yield run
    lab.kubectl("delete", "crd", SCCS)
    lab.eventually(lambda: "security.openshift.io" not in lab.kubectl("api-versions"))


def may_use(account, name):
    attributes = {"group": "security.openshift.io", "resource": "securitycontextconstraints", "verb": "use"}
    question = {
        "user": f"system:serviceaccount:{NAMESPACE}:{account}",
        "resourceAttributes": {**attributes, "name": name, "namespace": NAMESPACE},
    }
    review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": question}
    return json.loads(lab.kubectl("create", "-f", "-", "-o", "json", stdin=json.dumps(review)))["status"]["allowed"]


@pytest.mark.beside_overuse
def test_the_module_scc_makes_repairs_reuses_and_removes(scc):
    name = "hami-device-plugin"
    outcomes, result = scc({}, flags=["--check"])
    assert (outcomes, lab.get(SCCS)["items"]) == (["changed"], [])
    assert result.says("+allowHostPID: true")

    assert scc({}, {})[0] == ["changed", "ok"]
    lab.eventually(lambda: may_use(name, name))
    assert not may_use("hami-scheduler", name)

    theirs = {**lab.get(SCCS, name), "metadata": {"name": "theirs"}, "allowHostIPC": True}
    lab.kubectl("create", "-f", "-", stdin=yaml.safe_dump(theirs))
    loosened = {"groups": ["system:authenticated"], "allowedUnsafeSysctls": ["*"]}
    lab.kubectl("patch", SCCS, name, "--type=merge", "-p", json.dumps(loosened))
    reuse = {"name": "theirs", "create": False}
    refused = [{"name": "theirs"}, {"name": "theirs", "state": "absent"}, {"name": "none", "create": False}]
    outcomes, result = scc({}, reuse, {**reuse, "service_account": "other"}, *refused, {"name": "../x"})
    assert outcomes == ["changed"] * 3 + ["fatal"] * 4, result.output
    assert result.says("SecurityContextConstraints theirs is managed by someone else")
    assert not any(lab.get(SCCS, name).get(key) for key in loosened)
    lab.eventually(lambda: may_use("other", "theirs") and not may_use(name, "theirs"))

    assert scc({"state": "absent"}, {**reuse, "state": "absent"}, {"state": "absent"})[0] == [
        "changed",
        "changed",
        "ok",
    ]
    assert [(item["metadata"]["name"], item["allowHostIPC"]) for item in lab.get(SCCS)["items"]] == [("theirs", True)]
    assert "hami-scc" not in lab.kubectl("get", "roles,rolebindings", "-n", NAMESPACE)
