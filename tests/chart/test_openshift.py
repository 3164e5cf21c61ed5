"""What OpenShift would make of the chart's objects. Needs no cluster."""

import os
from pathlib import Path

import jsonschema
import pytest
import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.plan.merging import merged
from ansible_collections.hami.gpu.plugins.plugin_utils.site.scc import Grant, wanted_objects
from tests.support.chart import OPENSHIFT, nested, render

CORPUS = os.environ.get("HAMI_CORPUS")
SCC = ("SecurityContextConstraints", "hami-device-plugin")
GATED = merged(OPENSHIFT, nested("devicePlugin.gpuOperatorToolkitReady.enabled", True))


def pod_of(objects, kind, name):
    pod = objects[kind, name]["spec"]["template"]["spec"]
    contexts = [container["securityContext"] for container in [*pod.get("initContainers", ()), *pod["containers"]]]
    # The last holds the account's token.
    volumes = {key for volume in pod["volumes"] for key in volume if key != "name"} | {"projected"}
    return pod, contexts, volumes


def test_the_scc_allows_exactly_what_the_agent_asks_for():
    objects = render(GATED)
    scc = objects[SCC]
    pod, contexts, volumes = pod_of(objects, "DaemonSet", "hami-device-plugin")
    assert [container["name"] for container in pod["initContainers"]] == ["selinux-relabel", "toolkit-validation"]
    assert set(scc["volumes"]) == volumes
    assert {context["runAsUser"] for context in contexts} == {scc["runAsUser"]["uid"]}
    assert all(context["privileged"] and "capabilities" not in context for context in contexts)
    assert [key for key in ("hostPID", "hostIPC", "hostNetwork") if pod.get(key)] == ["hostPID"]
    assert {key for key, value in scc.items() if key.startswith("allow") and value} == {
        "allowHostDirVolumePlugin",
        "allowHostPID",
        "allowPrivilegeEscalation",
        "allowPrivilegedContainer",
    }


@pytest.mark.parametrize(("name", "create"), [("hami-device-plugin", True), ("privileged", False)])
def test_only_the_agents_account_may_use_the_scc_and_the_module_makes_the_same(name, create):
    chosen = nested("openshift.securityContextConstraints", {"name": name, "create": create})
    charts = [
        item
        for (kind, object_name), item in render(merged(OPENSHIFT, chosen)).items()
        if kind == SCC[0] or object_name.endswith("-scc")
    ]
    modules = wanted_objects(Grant(name, create, "hami-system", "hami-device-plugin")).values()

    def by_kind(objects):
        return {item["kind"]: {key: item[key] for key in item.keys() - {"metadata", "roleRef"}} for item in objects}

    found = by_kind(charts)
    assert found == by_kind(modules)
    assert found["Role"]["rules"][0]["resourceNames"] == [name]
    assert [subject["name"] for subject in found["RoleBinding"]["subjects"]] == ["hami-device-plugin"]
    assert [(scc["users"], scc["groups"]) for scc in charts if scc["kind"] == SCC[0]] == [([], [])] * create


def test_the_scheduler_fits_restricted_v2_under_any_uid():
    pod, contexts, volumes = pod_of(render(OPENSHIFT), "Deployment", "hami-scheduler")
    assert pod["securityContext"] == {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    restricted = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, "readOnlyRootFilesystem": True}
    assert contexts == [restricted, restricted]
    assert volumes == {"configMap", "projected"}


def test_the_relabelling_sees_our_directory_alone():
    pod, _, _ = pod_of(render(OPENSHIFT), "DaemonSet", "hami-device-plugin")
    paths = {volume["name"]: volume.get("hostPath", {}).get("path") for volume in pod["volumes"]}
    assert [paths[mount["name"]] for mount in pod["initContainers"][0]["volumeMounts"]] == ["/usr/local/vgpu"]


@pytest.mark.skipif(not CORPUS, reason="HAMI_CORPUS is not set")
def test_the_scc_passes_the_real_crd():
    crd = yaml.safe_load(Path(CORPUS, "crds/security.openshift.io_securitycontextconstraints.yaml").read_text())
    schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    jsonschema.Draft4Validator({**schema, "additionalProperties": False}).validate(render(OPENSHIFT)[SCC])
