from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.npu.site import NpuSite, check_npus, plan_labels, warnings
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.inventory import match_hosts
from ansible_collections.hami.gpu.plugins.plugin_utils.site.hosts import Host
from tests.support.objects import node, pod
from tests.support.site import survey

HOST = Host("boot-n1", "n1", handlers={"ascend": "/usr/local/Ascend/ascend-docker-runtime"})
NODES = {
    "n1": node("n1"),
    "cpu": node("cpu"),
    "head": node("head", labels={"node-role.kubernetes.io/control-plane": ""}),
    "old": node("old", labels={"node-role.kubernetes.io/master": ""}),
}
SITE = NpuSite({"n1": HOST}, frozenset(), NODES, {"handler": "ascend"}, [], "npu-operator")
PLAIN = {"n1": replace(HOST, handlers={})}


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({}, []),
        ({"hosts": PLAIN}, ["npu-handler-missing"]),
        ({"hosts": {"n1": replace(HOST, handlers={"ascend": ""})}}, ["npu-handler-missing"]),
        ({"runtime_class": {"handler": "runc"}}, ["npu-runtime-class-gone"]),
        ({"hosts": PLAIN, "runtime_class": None}, ["npu-runtime-class-gone", "npu-handler-missing"]),
        ({"hosts": PLAIN, "runtime_class": None, "with_cdi_spec": frozenset({"n1"})}, []),
    ],
)
def test_pods_need_the_handler_and_its_class_or_else_cdi(changes, found):
    assert [finding.id for finding in check_npus(replace(SITE, **changes))] == found


def test_labels_are_set_only_where_discovery_does_not_run():
    master = {"masterselector": "dls-master-node"}
    assert plan_labels(SITE) == {"head": master, "old": master, "n1": {"workerselector": "dls-worker-node"}}
    phases = {"n1": "Running", "old": "Running", "head": "Pending"}
    site = replace(SITE, discovery_pods=[pod(name, nodeName=name, phase=phase) for name, phase in phases.items()])
    assert plan_labels(site) == {"head": master}
    assert [line.split(".")[0] for line in warnings(site)] == ["NPU discovery takes old for a worker"]


def test_hosts_are_matched_by_boot_id_so_that_another_clusters_namesake_is_safe():
    inventory = match_hosts(survey(), {"gone": None}, {"alias": HOST})
    assert (inventory.gpu, inventory.npu, inventory.unreachable) == ({"gone": "gone"}, {"alias": "n1"}, {"gone"})
    stranger = {"n1": replace(HOST, boot_id="other")}
    with pytest.raises(SiteError, match="No node of the cluster has the boot id of n1"):
        match_hosts(survey(), stranger, {})
    assert match_hosts(survey(nodes={"n1": node("n1", ready=False)}), stranger, {}).unreachable == {"n1"}
