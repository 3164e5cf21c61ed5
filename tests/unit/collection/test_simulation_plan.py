from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.plan.site import plan_site
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.toml_edits import Edit
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.wording import describe_plan
from ansible_collections.hami.gpu.plugins.plugin_utils.site.sources import PRODUCT, SIMULATOR
from tests.support.hosts import HOST, UNMANAGED
from tests.support.objects import node
from tests.support.site import LABELLED, REGISTRY, RELEASE, SOURCES, findings, survey

SIMULATE = {"hami_simulate": True}
BY_KUBECONFIG = SIMULATE | REGISTRY
LINES = [{"number": 7, "before": "disable = true", "after": "disable = false"}]
BARE = replace(
    HOST,
    nvidia_runtime="",
    driver_problem="nvidia-smi is not installed",
    nri={"socket_path": "/run/other/nri.sock"},
    edits={"nri": (Edit("/etc/containerd/config.toml", "cd" * 32, "", LINES),)},
)
TAINT = {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}


def mock(**values):
    return {"hami_values": {"mockDevicePlugin": values}}


def on_runtime(version):
    item = node("n1")
    item["status"]["nodeInfo"]["containerRuntimeVersion"] = version
    return {"n1": item}


@pytest.mark.parametrize(
    "site",
    [
        survey(BARE, SIMULATE),
        survey(replace(BARE, nri_is_on=True, edits={}), SIMULATE),
        survey(None, BY_KUBECONFIG, nodes=on_runtime("containerd://1.7.24")),
        survey(None, REGISTRY | mock(enabled=True)),
        survey(None, SIMULATE | {"hami_image": "r.example.com/a:1", "hami_simulate_image": "r.example.com/b:1"}),
    ],
)
def test_a_sound_site_needs_no_driver_toolkit_or_runtime_class(site):
    assert findings(site) == []
    values = plan_site(site, SOURCES).release.values
    assert values["mockDevicePlugin"]["enabled"]
    assert (values["devicePlugin"]["runtimeClassName"], values["devicePlugin"]["createRuntimeClass"]) == ("", False)


@pytest.mark.parametrize(
    ("expected", "site"),
    [
        ("real-driver", survey(replace(BARE, driver_file="/usr/bin/nvidia-smi"), SIMULATE)),
        (
            "real-driver",
            survey(
                None, BY_KUBECONFIG, nodes={"n1": node("n1", labels={"gpu": "on", "nvidia.com/gpu.present": "true"})}
            ),
        ),
        ("nri-missing", survey(None, BY_KUBECONFIG, nodes=on_runtime("containerd://1.6.20"))),
        ("runtime-config", survey(replace(BARE, edits={}, obstacles={"nri": "1.6.20 has no NRI"}), SIMULATE)),
        ("runtime-managed", survey(replace(BARE, **UNMANAGED), SIMULATE)),
        ("no-gpu-nodes", survey(None, BY_KUBECONFIG, nodes={"n1": node("n1", taints=[TAINT])})),
        ("cards-invalid", survey(BARE, SIMULATE | {"hami_simulate_cards": "T4,T1000"})),
        ("cards-invalid", survey(BARE, SIMULATE | mock(nodeCards={"n1": ["T1000"]}))),
        ("node-unknown", survey(BARE, SIMULATE | {"hami_simulate_nodes": ["n2"]})),
        ("node-unknown", survey(BARE, SIMULATE | mock(nodeCards={"n2": ["T4"]}))),
        ("image-undeliverable", survey(None, SIMULATE)),
        ("image-undeliverable", survey(BARE, SIMULATE | {"hami_image": "r.example.com/a:1"})),
        ("image-foreign", survey(BARE, SIMULATE | mock(image={"repository": "projecthami/mock-device-plugin"}))),
        ("simulation-off", survey(variables=SIMULATE | mock(enabled=False))),
        ("simulation-off", survey(variables={"hami_simulate_cards": "T4"})),
    ],
)
def test_each_fault_is_found_alone(expected, site):
    assert [finding.id for finding in findings(site)] == [expected]


@pytest.mark.parametrize(("installed", "expected"), [({}, ["real-driver"]), (mock(enabled=True)["hami_values"], [])])
def test_cards_on_offer_are_real_unless_we_simulate_them(installed, expected):
    agent = {"metadata": {"labels": {"app.kubernetes.io/component": "hami-device-plugin"}}, "spec": {"nodeName": "n1"}}
    nodes = {"n1": node("n1", allocatable=20, labels={"gpu": "on"})}
    site = survey(None, BY_KUBECONFIG, nodes=nodes, pods=[agent], release=replace(RELEASE, values=installed))
    assert [finding.id for finding in findings(site)] == expected


def test_by_default_every_free_node_is_labelled_and_recorded():
    nodes = [
        node("a"),
        node("b"),
        node("tainted", taints=[TAINT]),
        node("down", ready=False),
        node("real", allocatable=8),
        node("opted-out", labels={"gpu": "off"}),
    ]
    plan = plan_site(survey(None, BY_KUBECONFIG, nodes={item["metadata"]["name"]: item for item in nodes}), SOURCES)
    assert plan.labels == {"a": {"gpu": "on"}, "b": {"gpu": "on"}}
    assert [entry["node"] for entry in plan.record if entry["kind"] == "label"] == ["a", "b"]


@pytest.mark.parametrize(
    ("host", "variables", "first"),
    [(BARE, {}, {"n1": node("n1")}), (None, {"hami_simulate_nodes": "n1"}, {"n1": node("n1")}), (None, {}, LABELLED)],
)
def test_nodes_that_the_user_chose_are_the_only_ones(host, variables, first):
    site = survey(host, BY_KUBECONFIG | variables, nodes=first | {"n2": node("n2")})
    assert plan_site(site, SOURCES).gpu_nodes == ["n1"]


def test_over_ssh_both_images_are_loaded_and_nri_is_turned_on():
    plan = plan_site(survey(BARE, SIMULATE | {"hami_simulate_cards": "T4,H100"}), SOURCES)
    simulator = plan.release.values["mockDevicePlugin"]
    assert {name: image.load_onto for name, image in plan.images.items()} == {PRODUCT: ["gpu-1"], SIMULATOR: ["gpu-1"]}
    assert "give containerd NRI and restart it on gpu-1" in describe_plan(plan, "hami-system")
    assert [entry["lines"] for entry in plan.record if entry["kind"] == "file"] == [LINES]
    assert (simulator["cards"], simulator["image"]["pullPolicy"]) == (["T4", "H100"], "Never")
    assert (simulator["nodeSelector"], simulator["nri"]) == ({"gpu": "on"}, {"socketPath": "/run/other/nri.sock"})


def test_a_converged_site_has_an_empty_plan():
    release = replace(RELEASE, values=plan_site(survey(None, BY_KUBECONFIG), SOURCES).release.values)
    plan = plan_site(survey(None, BY_KUBECONFIG, nodes=LABELLED, namespace={}, release=release), SOURCES)
    assert (describe_plan(plan, "hami-system"), plan.record) == ([], [])
