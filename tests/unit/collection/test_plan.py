from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.checks.finding import stop_on
from ansible_collections.hami.gpu.plugins.plugin_utils.checks.hosts import check_hosts
from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.site import plan_site
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.values import image_reference, image_values
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.wording import describe_plan
from ansible_collections.hami.gpu.plugins.plugin_utils.site.sources import PRODUCT
from tests.support.hosts import EDIT, HOST, UNMANAGED
from tests.support.objects import T4, node
from tests.support.site import LABELLED, REGISTRY, RELEASE, SOURCES, findings, plugin_values, survey


def annotated(**annotations):
    return {"metadata": {"annotations": {f"meta.helm.sh/release-{key}": value for key, value in annotations.items()}}}


NVIDIA_CLASS = {"nvidia": {"handler": "nvidia", **annotated()}}
TAINTED = {"n1": node("n1", taints=[{"key": "team", "value": "ml", "effect": "NoSchedule"}])}


@pytest.mark.parametrize(
    "site",
    [
        survey(),
        survey(None, REGISTRY, nodes=LABELLED, runtime_classes=NVIDIA_CLASS),
        survey(nodes={"n1": node("n1", taints=[{"key": "nvidia.com/gpu", "value": "x", "effect": "NoSchedule"}])}),
        survey(variables=plugin_values(tolerations=[{"key": "team", "value": "ml"}]), nodes=TAINTED),
        survey(nodes={"n1": node("n1"), "stock": node("stock", allocatable=8)}),
        survey(variables={"hami_image_registry": "10.0.0.1:5000"}),
        survey(nodes={"n1": node("n1", T4)}, release=replace(RELEASE, values={"devicePlugin": {"libPath": "/v"}})),
    ],
)
def test_a_sound_site_has_no_finding(site):
    assert findings(site) == []


@pytest.mark.parametrize(
    ("expected", "site"),
    [
        ("kubernetes-old", survey(version="v1.29.9")),
        ("operator-missing", survey(variables={"hami_values": {"scheduler": {"certManager": {"enabled": True}}}})),
        ("selector-empty", survey(variables=plugin_values(nvidiaNodeSelector={"gpu": None}))),
        (
            "namespace-restricted",
            survey(namespace={"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}}),
        ),
        ("release-foreign", survey(release=replace(RELEASE, chart="hami"))),
        ("release-busy", survey(release=replace(RELEASE, status="pending-install"))),
        ("release-elsewhere", survey(webhook=annotated(namespace="kube-system"))),
        ("namespace-invalid", survey(variables={"hami_namespace": "GPU Sharing"})),
        ("registry-invalid", survey(variables={"hami_image_registry": "https://registry.example.com"})),
        ("runtime-class-wrong", survey(runtime_classes={"nvidia": {"handler": "kata"}})),
        ("runtime-class-missing", survey(None, REGISTRY, nodes=LABELLED)),
        ("no-gpu-nodes", survey(None, REGISTRY)),
        ("image-undeliverable", survey(None, nodes=LABELLED)),
        ("image-undeliverable", survey(nodes={"n1": node("n1"), "n2": node("n2", labels={"gpu": "on"})})),
        ("host-not-in-cluster", survey(replace(HOST, boot_id="of another cluster"))),
        ("driver-missing", survey(replace(HOST, driver_problem="nvidia-smi is not installed"))),
        ("runtime-unusable", survey(replace(HOST, runtime_problem="no kubelet process is running"))),
        ("handler-wrong", survey(replace(HOST, handlers={"nvidia": ""}))),
        ("toolkit-missing", survey(replace(HOST, nvidia_runtime=""))),
        ("runtime-managed", survey(replace(HOST, **UNMANAGED))),
        ("runtime-config", survey(replace(HOST, edits={}, obstacles={"nvidia": "inline table"}))),
        ("node-not-ready", survey(nodes={"n1": node("n1", ready=False)})),
        ("other-plugin", survey(nodes={"n1": node("n1", allocatable=8)})),
        ("node-not-selected", survey(variables=plugin_values(nvidiaNodeSelector={"gpu": None, "pool": "gpu"}))),
        ("node-tainted", survey(nodes=TAINTED)),
    ],
)
def test_each_fault_is_found_alone(expected, site):
    assert [finding.id for finding in findings(site)] == [expected]


def test_one_fault_on_many_hosts_is_told_once():
    hosts = {f"gpu-{number}": replace(HOST, nvidia_runtime="") for number in range(50)}
    with pytest.raises(SiteError, match=r"1 problem; nothing was changed.\n- gpu-0, .* and 44 more: nvidia-container"):
        stop_on(check_hosts(replace(survey(), hosts=hosts)))


def test_a_first_run_records_what_it_replaces():
    plan = plan_site(survey(nodes={"n1": node("n1", labels={"gpu": "off"})}), SOURCES)
    assert plan.record == [
        {"kind": "namespace", "name": "hami-system"},
        {
            "kind": "file",
            "node": "n1",
            "path": EDIT.path,
            "backup": "/var/lib/hami/backups/config.toml.abababababababab",
            "added": "[added]\n",
        },
        {"kind": "image", "node": "n1", "repository": "localhost/hami-gpu"},
        {"kind": "label", "node": "n1", "key": "gpu", "previous": "off", "value": "on"},
    ]


def test_without_a_registry_the_scheduler_stays_on_the_nodes_that_have_the_image():
    plan = plan_site(survey(), SOURCES)
    scheduler = plan.release.values["scheduler"]
    assert [(image.load_onto, image.push) for image in plan.images.values()] == [(["gpu-1"], False)]
    assert (scheduler["nodeSelector"], scheduler["extender"]["image"]["pullPolicy"]) == ({"gpu": "on"}, "Never")


def test_values_are_derived_and_the_users_win():
    site = survey(variables=plugin_values(podResourcesPath="/mine"), runtime_classes=NVIDIA_CLASS)
    values = plan_site(site, SOURCES).release.values
    assert values["scheduler"]["kubeScheduler"]["image"] == {"tag": "v1.31.2"}
    assert (values["devicePlugin"]["podResourcesPath"], values["devicePlugin"]["createRuntimeClass"]) == (
        "/mine",
        False,
    )


def converged(**changes):
    values = plan_site(survey(variables=REGISTRY), SOURCES).release.values
    state = {
        "nodes": LABELLED,
        "namespace": {},
        "release": replace(RELEASE, values=values),
        "runtime_classes": {"nvidia": {"handler": "nvidia", **annotated(name="hami")}},
    }
    return survey(replace(HOST, edits={}), REGISTRY, **(state | changes))


def test_a_converged_site_has_an_empty_plan():
    plan = plan_site(converged(), SOURCES)
    assert (describe_plan(plan, "hami-system"), plan.record) == ([], [])


@pytest.mark.parametrize(
    ("site", "sources", "step"),
    [
        (converged(missing_objects=["Service hami-scheduler"]), SOURCES, "it has lost Service hami-scheduler"),
        (converged(), replace(SOURCES, chart_digest="newer"), "its chart changes"),
        (
            converged(),
            replace(SOURCES, image_digests={PRODUCT: "newer"}),
            "build and push registry.example.com/team/hami-gpu:",
        ),
        (
            converged(pods=[{"status": {"containerStatuses": [{"state": {"waiting": {"reason": "ErrImagePull"}}}]}}]),
            SOURCES,
            "build and push",
        ),
    ],
)
def test_drift_is_planned_away(site, sources, step):
    assert step in describe_plan(plan_site(site, sources), "hami-system")[0]


@pytest.mark.parametrize(
    ("reference", "registry"),
    [
        ("team/hami:1", ""),
        ("localhost/hami:1", "localhost"),
        ("registry.example.com:5000/a/b:1", "registry.example.com:5000"),
        ("registry.example.com/b:1@sha256:abc", "registry.example.com"),
    ],
)
def test_image_references_survive_the_charts_three_fields(reference, registry):
    assert image_values(reference)["registry"] == registry
    assert image_reference(image_values(reference)) == reference
