from copy import deepcopy
from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.gpu_operator.policy import PLUGIN_LABEL
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.site import plan_site
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade import plugin_fence, plugin_swap
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.move import Pace
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.origin import find_origin
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.other_plugin import other_plugins_nodes
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.plan import check_upgrade, leaving
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.plugin_swap import nodes_to_swap
from tests.support import other_plugin
from tests.support.fake_cluster import FakeCluster
from tests.support.hosts import HOST
from tests.support.objects import T4, node, pod
from tests.support.site import REGISTRY, RELEASE, SOURCES, survey

DAEMON_SETS = "/apis/apps/v1/namespaces/kube-system/daemonsets"
TWO_CARDS = replace(HOST, card_memory_mib=(16000, 40000))
PRESENT = {"matchExpressions": [{"key": "nvidia.com/gpu.present", "operator": "Exists"}]}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def site_with(offered=2, labels=None, variables=REGISTRY, host=TWO_CARDS, resource="nvidia.com/gpu", **cluster):
    item = node("n1", allocatable=0, labels=labels)
    item["status"]["allocatable"][resource] = str(offered)
    return survey(host, variables, nodes={"n1": item}, **cluster)


def refusals(site, canary="", size=1):
    return list(check_upgrade(site, Pace(canary, size), other_plugins_nodes(site), from_hami=False))


@pytest.fixture
def cluster():
    cluster = FakeCluster()
    daemon_set = cluster.put(DAEMON_SETS, other_plugin.daemon_set("nvcr.io/nvidia/k8s-device-plugin:v0.20.0"))
    daemon_set["spec"]["updateStrategy"] = {"type": "RollingUpdate"}
    return cluster


def test_its_nodes_are_prepared_but_not_taken():
    site = site_with()
    plan = leaving(plan_site(site, SOURCES), site, other_plugins_nodes(site))
    assert (refusals(site), plan.gpu_nodes, plan.labels, list(plan.runtime)) == ([], [], {}, ["gpu-1"])
    assert "label" not in {entry["kind"] for entry in plan.record}


@pytest.mark.parametrize(
    "options",
    [{}, {"host": HOST, "labels": {"nvidia.com/gpu.count": "2", "nvidia.com/gpu.memory": "16000"}}],
    ids=["seen on the host", "seen in labels"],
)
def test_time_slicing_needs_a_slice_size_and_is_told_which_keeps_its_density(options):
    (finding,) = refusals(site_with(8, **options))
    assert (finding.id, "4000 keeps 4 to a card" in finding.remedy) == ("time-slicing", True)
    chosen = REGISTRY | {"hami_values": {"devices": {"nvidia": {"defaultMemory": 0}}}}
    assert refusals(site_with(8, variables=chosen, **options)) == []


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"labels": {"nvidia.com/gpu.sharing-strategy": "mps"}}, "plugin-mps"),
        ({"labels": {"nvidia.com/gpu.product": "A100-SXM4-40GB-MIG-1g.5gb"}}, "plugin-mig"),
        ({"resource": "nvidia.com/mig-1g.5gb"}, "plugin-mig"),
        ({"resource": "nvidia.com/gpu.shared"}, "plugin-resource"),
        ({"labels": {"gpu": "on"}}, "label-early"),
        ({"variables": {}}, "image-undeliverable"),
    ],
)
def test_a_node_whose_pods_we_could_not_serve_is_refused(options, kind):
    assert [finding.id for finding in refusals(site_with(**options))] == [kind]


def test_the_route_follows_from_what_runs(cluster):
    def route(site, reason):
        upgrade = find_origin(cluster, site).route(cluster, replace(plan_site(site, SOURCES).release, reason=reason))
        return upgrade.route, upgrade.left

    assert route(site_with(), "it is not installed") == ("", ["n1"])
    assert route(site_with(0, release=RELEASE), "its chart changes") == ("staged", [])
    assert route(site_with(0, release=RELEASE), "") == ("", [])
    with pytest.raises(SiteError, match="nothing to upgrade"):
        route(site_with(0), "")


def test_a_bad_pace_is_refused():
    assert [finding.id for finding in refusals(site_with(), "n9", 0)] == ["batch-invalid", "canary-unknown"]


def test_a_rollout_moves_only_prepared_nodes_that_need_it(cluster):
    with pytest.raises(SiteError, match="release-missing"):
        nodes_to_swap(cluster, site_with(), "take_over")
    with pytest.raises(SiteError, match="runtime-unprepared"):
        nodes_to_swap(cluster, site_with(release=RELEASE), "take_over")
    ready = {"host": replace(TWO_CARDS, edits={}), "release": RELEASE}
    agent = pod("agent", labels={"app.kubernetes.io/component": "hami-device-plugin"}, nodeName="n1")
    moved = survey(ready["host"], REGISTRY, nodes={"n1": node("n1", T4)}, release=RELEASE, pods=[agent])
    needs = [
        [nodes_to_swap(cluster, site, kind) for kind in ("take_over", "hand_back")]
        for site in (site_with(**ready), site_with(0, **ready), moved)
    ]
    assert needs == [[["n1"], []], [["n1"], ["n1"]], [[], ["n1"]]]


@pytest.mark.parametrize(
    "affinity",
    [None, {"podAntiAffinity": {"x": []}}, {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [PRESENT, PRESENT]}}}],
)
def test_the_fence_joins_every_term_and_comes_off_without_a_trace(cluster, affinity):
    (live,) = cluster.objects.values()
    live["spec"]["template"]["spec"] |= {"affinity": affinity} if affinity else {}
    before = deepcopy(live["spec"])
    for _ in range(2):
        plugin_fence.add_fence(cluster, *plugin_fence.plugin_daemon_sets(cluster))
    terms = live["spec"]["template"]["spec"]["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
    assert {term["matchExpressions"][-1]["operator"] for term in terms} == {"NotIn"}
    assert (live["spec"]["updateStrategy"]["type"], len(cluster.writes)) == ("OnDelete", 1)
    plugin_fence.remove_fences(cluster)
    assert live["spec"] == before


def test_the_fence_comes_off_when_the_last_two_nodes_go_back_together(cluster, monkeypatch):
    (live,) = cluster.objects.values()
    plugin_fence.add_fence(cluster, live)
    _, other = (cluster.put("/api/v1/nodes", node(n, allocatable=2, labels={PLUGIN_LABEL: "false"})) for n in "ab")
    patch = cluster.patch

    def while_the_other_goes(path, body):
        if PLUGIN_LABEL in body["metadata"].get("labels", {}):
            other["metadata"]["labels"].clear()
        patch(path, body)

    monkeypatch.setattr(cluster, "patch", while_the_other_goes)
    monkeypatch.setattr(plugin_swap.Work, "installed_values", lambda _: {"resourceName": "nvidia.com/gpu"})
    plugin_swap.swap(cluster, survey().settings, "a", "hand_back", print)
    assert "affinity" not in live["spec"]["template"]["spec"]


def test_feature_discovery_is_not_taken_for_the_plugin(cluster):
    (live,) = cluster.objects.values()
    del live["spec"]["template"]["spec"]["volumes"]
    assert plugin_fence.plugin_daemon_sets(cluster) == []
