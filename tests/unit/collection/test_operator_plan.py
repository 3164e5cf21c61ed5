import os
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from ansible_collections.hami.gpu.plugins.plugin_utils.gpu_operator.policy import (
    CLIENT_LABEL,
    DRIVER_LABEL,
    PLUGIN_LABEL,
    PRESENT_LABEL,
    active_policy,
)
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.handover import Handover
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.site import plan_site
from hami.model.grants import Slice
from tests.support.hosts import HOST
from tests.support.objects import T4, container, node, pod
from tests.support.site import REGISTRY, SOURCES, findings, plugin_values, survey

OLD, NEW = "v25.3.4", "v25.10.1"
CONTAINERD_1, CONTAINERD_2, CRIO = "containerd://1.7.24", "containerd://2.1.4", "cri-o://1.31.6"
CDI, NO_CDI, NRI = {"enabled": True}, {"enabled": False}, {"enabled": True, "nriPluginEnabled": True}
STRICT = {"env": [{"name": "ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED", "value": "false"}]}
MOUNTS = {"env": [*STRICT["env"], {"name": "ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS", "value": "true"}]}
EVERY_NODE = {"nvidiaNodeSelector": {"gpu": None, PRESENT_LABEL: "true"}}
STOCK_POD = pod("training", container(gpu=1), nodeName="n1")


def gpu_node(name, runtime=CONTAINERD_1, **labels):
    return node(name, allocatable=2, labels={PRESENT_LABEL: "true", PLUGIN_LABEL: "true", **labels}, runtime=runtime)


def site(version=NEW, runtime=CONTAINERD_1, values=None, host=None, cluster=None, **spec):
    cdi = spec.get("cdi", {})
    names = [] if cdi == NRI else ["nvidia", *(["nvidia-cdi", "nvidia-legacy"] if cdi == CDI else [])]
    state = {
        "policy": {"metadata": {"name": "policy", "labels": {"app.kubernetes.io/version": version}}, "spec": spec},
        "nodes": {"n1": gpu_node("n1", runtime), "cpu": node("cpu")},
        "runtime_classes": {name: {"handler": name, "metadata": {}} for name in names},
    }
    return survey(host, REGISTRY | plugin_values(**values or {}), **state | (cluster or {}))


def agent_values(surveyed):
    assert findings(surveyed) == []
    return plan_site(surveyed, SOURCES).release.values["devicePlugin"]


@pytest.mark.parametrize(
    ("surveyed", "strategy", "runtime_class", "is_exposed"),
    [
        (site(NEW, cdi=CDI), "cdi-cri", "", False),
        (site(NEW), "cdi-cri", "", False),
        (site(NEW, cdi=NRI), "cdi-cri", "", False),
        (site(NEW, cdi=NO_CDI), "envvar", "nvidia", True),
        (site(NEW, CRIO, cdi=NO_CDI), "envvar", "", True),
        (site(NEW, cdi=CDI, values={"deviceListStrategy": "envvar"}), "envvar", "nvidia-legacy", False),
        (site("", CRIO, cdi=CDI), "cdi-cri", "", False),
        (site(OLD), "envvar", "nvidia", True),
        (site(OLD, cdi=CDI), "envvar", "nvidia-legacy", True),
        (site(OLD, CONTAINERD_2, cdi=CDI), "cdi-cri", "", True),
        (site(OLD, CONTAINERD_2, toolkit=STRICT), "cdi-cri", "", False),
        (site(OLD, toolkit=MOUNTS), "volume-mounts", "nvidia", False),
    ],
)
def test_injection_follows_the_operator(surveyed, strategy, runtime_class, is_exposed):
    values = agent_values(surveyed)
    assert (values["deviceListStrategy"], values["runtimeClassName"]) == (strategy, runtime_class)
    assert (values["createRuntimeClass"], bool(surveyed.injection.exposures)) == (False, is_exposed)


@pytest.mark.parametrize(
    ("surveyed", "root", "hook", "is_gated"),
    [
        (site(values={"nvidiaDriverRoot": None}), "/run/nvidia/driver", "/usr/local/nvidia/toolkit/nvidia-ctk", True),
        (site(), "/run/nvidia/driver", "/usr/local/nvidia/toolkit/nvidia-ctk", True),
        (
            site(hostPaths={"driverInstallDir": "/d"}, toolkit={"installDir": "/t/"}),
            "/d",
            "/t/toolkit/nvidia-ctk",
            True,
        ),
        (site(driver={"enabled": False}), "/", "/usr/local/nvidia/toolkit/nvidia-ctk", True),
        (site(runtime=CRIO, driver={"enabled": False}, toolkit={"enabled": False}), "/", None, False),
        (
            site(cluster={"nodes": {"n1": gpu_node("n1", **{DRIVER_LABEL: "pre-installed"})}}),
            "/",
            "/usr/local/nvidia/toolkit/nvidia-ctk",
            True,
        ),
    ],
)
def test_paths_follow_the_operator(surveyed, root, hook, is_gated):
    values = agent_values(surveyed)
    assert (values["nvidiaDriverRoot"], values.get("nvidiaHookPath")) == (root, hook)
    assert values["gpuOperatorToolkitReady"] == {"enabled": is_gated}


@pytest.mark.parametrize(
    ("expected", "surveyed"),
    [
        ("cdi-off", site(OLD, values={"deviceListStrategy": "cdi-annotations"})),
        ("operator-nri", site(cdi=NRI, values={"deviceListStrategy": "envvar", "runtimeClassName": ""})),
        ("runtime-class-missing", site(cdi=NRI, values={"runtimeClassName": "nvidia"})),
        ("runtime-class-missing", site(cdi=CDI, values={"deviceListStrategy": "envvar", "runtimeClassName": ""})),
        ("toolkit-strict", site(OLD, toolkit=STRICT)),
        ("toolkit-managed", site(OLD, values={"deviceListStrategy": "volume-mounts"})),
        ("driver-root-wrong", site(values={"nvidiaDriverRoot": "/"})),
        (
            "driver-roots-differ",
            site(cluster={"nodes": {"n1": gpu_node("n1"), "n2": gpu_node("n2", **{DRIVER_LABEL: "pre-installed"})}}),
        ),
        ("plugin-in-use", site(cluster={"workloads": [STOCK_POD]})),
        ("plugin-in-use", site(values=EVERY_NODE, cluster={"workloads": [STOCK_POD]})),
        ("other-plugin", site(devicePlugin={"enabled": False})),
    ],
)
def test_a_combination_that_cannot_work_is_refused(expected, surveyed):
    assert [finding.id for finding in findings(surveyed)] == [expected]


def test_only_the_stock_plugins_pods_on_the_chosen_nodes_block_the_handover():
    nodes = {"n1": gpu_node("n1"), "n2": gpu_node("n2", gpu="on")}
    ours = pod("ours", container(gpu=1), nodeName="n2", grant={"main": (Slice(T4.uuid, 1000, 0),)})
    surveyed = site(cluster={"nodes": nodes, "workloads": [STOCK_POD, ours]})
    assert (findings(surveyed), plan_site(surveyed, SOURCES).handover) == ([], Handover(nodes=["n2"]))
    assert findings(replace(site(cluster={"workloads": [STOCK_POD]}), drains=True)) == []


def test_nodes_are_taken_one_by_one_and_the_agent_runs_only_where_the_plugin_is_off():
    plan = plan_site(site(cluster={"nodes": {"n1": gpu_node("n1", **{CLIENT_LABEL: "true"})}}), SOURCES)
    assert plan.release.values["devicePlugin"]["nvidiaNodeSelector"] == {PLUGIN_LABEL: "false", CLIENT_LABEL: "true"}
    assert {"kind": "label", "node": "n1", "key": PLUGIN_LABEL, "previous": "true", "value": "false"} in plan.record


def test_a_selector_that_takes_future_nodes_turns_the_plugin_off_in_the_policy():
    plan = plan_site(site(values=EVERY_NODE), SOURCES)
    assert (plan.handover, plan.labels) == (Handover(whole_cluster=True), {})
    assert plan.record[-1] == {"kind": "policy", "name": "policy", "field": "devicePlugin.enabled", "previous": None}


def test_the_operators_runtime_is_left_alone_over_ssh():
    assert plan_site(site(host=HOST), SOURCES).runtime == {}


def test_openshift_is_detected():
    surveyed = site("", CRIO, cdi=CDI, cluster={"api_groups": {"security.openshift.io"}, "version": "v1.31.6+a1b2c3"})
    plan = plan_site(surveyed, SOURCES)
    values = plan.release.values
    assert (findings(surveyed), values["platform"], values["selinux"]) == ([], {"openshift": True}, {"enabled": True})
    assert values["scheduler"]["kubeScheduler"]["image"]["tag"] == "v1.31.6"
    assert plan.namespace["annotations"] == {"openshift.io/node-selector": ""}


def test_an_ignored_policy_is_not_the_operators():
    ignored, obeyed = {"status": {"state": "ignored"}}, {"status": {"state": "ready"}}
    assert (active_policy([ignored, obeyed]), active_policy([ignored])) == (obeyed, None)


@pytest.mark.skipif(not os.environ.get("HAMI_CORPUS"), reason="HAMI_CORPUS is not set")
def test_published_policies_give_a_plan():
    paths = sorted(Path(os.environ["HAMI_CORPUS"]).glob("clusterpolicy/*.yaml"))
    policies = [yaml.safe_load(path.read_bytes()) for path in paths]
    assert {
        agent_values(site(runtime=CRIO, cdi=CDI, cluster={"policy": one}))["deviceListStrategy"] for one in policies
    } == {"cdi-cri"}
