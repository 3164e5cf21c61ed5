import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.gpu_operator import switch
from ansible_collections.hami.gpu.plugins.plugin_utils.gpu_operator.policy import (
    PLUGIN_LABEL,
    POLICIES,
    PRESENT_LABEL,
    VALIDATOR_LABEL,
    read_operator,
)
from ansible_collections.hami.gpu.plugins.plugin_utils.site.policy import policy_entry, restore_policy
from ansible_collections.hami.gpu.plugins.plugin_utils.site.snapshot import by_name
from tests.support.fake_cluster import FakeCluster
from tests.support.objects import container, node, pod

OPERANDS = {PLUGIN_LABEL: "nvidia-device-plugin-daemonset", VALIDATOR_LABEL: "nvidia-operator-validator"}


class OperatedCluster(FakeCluster):
    """Its operands' pods follow the labels and the policy whenever time passes."""

    def __init__(self):
        super().__init__()
        self.policy = self.put(POLICIES, {"metadata": {"name": "policy"}, "spec": {"cdi": {"enabled": True}}})
        self.operator, self.pods, self.validators_when_patched = read_operator(self.policy), [], None
        for name, runtime in (("n1", "cri-o://1.31.6"), ("n2", "containerd://2.1.4")):
            labels = dict.fromkeys([PRESENT_LABEL, *OPERANDS], "true")
            self.put("/api/v1/nodes", node(name, labels=labels, runtime=runtime))
        self.reconcile()

    @property
    def nodes(self):
        return by_name(self.items("/api/v1/nodes"))

    def reconcile(self):
        is_on = {PLUGIN_LABEL: read_operator(self.policy).has_plugin, VALIDATOR_LABEL: True}
        self.operands = {
            label: [
                name for name, one in self.nodes.items() if is_on[label] and one["metadata"]["labels"][label] == "true"
            ]
            for label in OPERANDS
        }

    def items(self, path, label_selector="", **selectors):
        if path != "/api/v1/pods":
            return super().items(path)
        for label, app in OPERANDS.items():
            if app in label_selector:
                return [pod(app, nodeName=name) for name in self.operands[label]]
        return [] if label_selector else self.pods

    def on_patch(self, path, body, options):
        if "cdi" in body.get("spec", {}):
            self.validators_when_patched = self.operands[VALIDATOR_LABEL]
        return super().on_patch(path, body, options)


@pytest.fixture
def cluster(clock):
    cluster = OperatedCluster()
    clock.watchers.append(cluster.reconcile)
    return cluster


@pytest.mark.parametrize(("nodes", "left"), [(None, []), (["n1"], ["n2"])])
def test_stopping_returns_when_the_plugin_has_gone(cluster, nodes, left):
    switch.stop_plugin(cluster, cluster.operator, nodes, 60)
    assert cluster.operands[PLUGIN_LABEL] == left


def test_the_plugin_is_not_stopped_under_its_pods(cluster):
    cluster.pods.append(pod("training", container(**{"gpu.shared": 1}), nodeName="n1"))
    with pytest.raises(SiteError, match="still serves team/training"):
        switch.stop_plugin(cluster, cluster.operator, None, 60)
    assert cluster.writes == []
    switch.stop_plugin(cluster, cluster.operator, ["n2"], 60)


def test_a_pod_that_arrives_meanwhile_gets_the_plugin_back(cluster, clock):
    clock.watchers.append(lambda: cluster.pods.append(pod("late", container(gpu=1), nodeName="n1")))
    with pytest.raises(SiteError, match="team/late"):
        switch.stop_plugin(cluster, cluster.operator, ["n1"], 60)
    cluster.reconcile()
    assert cluster.operands[PLUGIN_LABEL] == ["n1", "n2"]


def test_an_operator_that_does_not_act_is_named(cluster, clock):
    clock.watchers.clear()
    with pytest.raises(SiteError, match="still runs on n1, n2 after 60 s"):
        switch.stop_plugin(cluster, cluster.operator, None, 60)


def test_cdi_goes_off_while_the_validator_is_away_from_crio_nodes(cluster):
    before = cluster.nodes["n1"]["metadata"]["labels"]
    switch.set_cdi(cluster, cluster.operator, cluster.nodes, enabled=False, timeout=60)
    assert (cluster.validators_when_patched, cluster.policy["spec"]["cdi"]) == (["n2"], {"enabled": False})
    assert (cluster.nodes["n1"]["metadata"]["labels"], switch.paused_validators(cluster.nodes)) == (before, [])


def test_a_validator_that_does_not_stop_leaves_cdi_and_its_label_on(cluster, clock):
    clock.watchers.clear()
    with pytest.raises(SiteError, match="validator still runs on n1"):
        switch.set_cdi(cluster, cluster.operator, cluster.nodes, enabled=False, timeout=60)
    assert cluster.policy["spec"]["cdi"]["enabled"]
    assert cluster.nodes["n1"]["metadata"]["labels"][VALIDATOR_LABEL] == "true"


def test_the_policy_is_restored_once(cluster):
    entry = policy_entry(cluster.policy)
    switch.stop_plugin(cluster, cluster.operator, None, 60)
    assert [restore_policy(cluster, entry), restore_policy(cluster, entry)] == [True, False]
    assert cluster.policy["spec"]["devicePlugin"] == {}
