from dataclasses import replace
from itertools import count

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.gpu_operator.policy import POLICIES
from ansible_collections.hami.gpu.plugins.plugin_utils.objects import label_entry
from ansible_collections.hami.gpu.plugins.plugin_utils.site import helm
from ansible_collections.hami.gpu.plugins.plugin_utils.site.nearby import offering
from ansible_collections.hami.gpu.plugins.plugin_utils.site.record import append_to_record, read_record
from ansible_collections.hami.gpu.plugins.plugin_utils.site.snapshot import AGENT, by_name, our_pods, unfinished_pods
from ansible_collections.hami.gpu.plugins.plugin_utils.uninstall.finish import Finish
from ansible_collections.hami.gpu.plugins.plugin_utils.uninstall.nodes import restoration_of
from ansible_collections.hami.gpu.plugins.plugin_utils.uninstall.plan import (
    Choices,
    Removal,
    check_removal,
    plan_removal,
)
from ansible_collections.hami.gpu.plugins.plugin_utils.uninstall.withdrawal import Withdrawal
from tests.support.fake_cluster import FakeCluster
from tests.support.hosts import HOST
from tests.support.objects import T4, container, node, pod
from tests.support.site import RELEASE, survey

NAMESPACE = "hami-system"
HOME, NODES, GPU = f"/api/v1/namespaces/{NAMESPACE}", "/api/v1/nodes", "nvidia.com/gpu"
DAEMON_SET = f"/apis/apps/v1/namespaces/{NAMESPACE}/daemonsets/{AGENT}"
FILE = {"kind": "file", "node": "n1", "path": "/etc/containerd/config.toml"}
POLICY = {"kind": "policy", "name": "policy", "field": "devicePlugin.enabled", "previous": True}
AGENT_CONTAINER = {"image": "ours", "imagePullPolicy": "Never", "resources": {}, "securityContext": {}}
MANIFEST = {
    "kind": "DaemonSet",
    "metadata": {"name": AGENT},
    "spec": {"template": {"spec": {"containers": [AGENT_CONTAINER]}}},
}


class Killed(BaseException):
    pass


class World(FakeCluster):
    """n1 is in gpu_nodes and n2 is not; n3 has NVIDIA's plugin. Kubelets act while the playbook sleeps."""

    def __init__(self, clock, monkeypatch):
        super().__init__()
        self.clock, self.release, self.writes_left = clock, replace(RELEASE, objects=[MANIFEST]), float("inf")
        self.forgets_at, self.cleaned, self.cleaners_end_in = {}, set(), "Succeeded"
        clock.watchers[:] = [self.run_kubelets]
        monkeypatch.setattr(helm, "uninstall", self.helm_uninstall)
        resources = [{"name": "configmaps", "kind": "ConfigMap", "namespaced": True, "verbs": ["list", "delete"]}]
        self.objects |= {"/apis": {"groups": []}, "/api/v1": {"resources": resources}}
        self.put(POLICIES, {"metadata": {"name": "policy"}, "spec": {"devicePlugin": {"enabled": False}}})
        for path in (HOME, DAEMON_SET, f"{HOME}/configmaps/kube-root-ca.crt", f"{HOME}/secrets/hami-authority"):
            self.put(path.rpartition("/")[0], {"metadata": {"name": path.rpartition("/")[2]}})
        for item in (*(node(n, T4, labels={"gpu": "on"}) for n in ("n1", "n2")), node("n3", allocatable=8)):
            self.put(NODES, item)["status"]["capacity"] = dict(item["status"]["allocatable"])
        for name in ("n1", "n2"):
            self.put(f"{HOME}/pods", pod(f"agent-{name}", labels={"app.kubernetes.io/component": AGENT}, nodeName=name))
        self.add_gpu_pod("theirs", "n3")
        labels = [label_entry("n1", "gpu", None, "on"), label_entry("n2", "gpu", "off", "on")]
        append_to_record(self, NAMESPACE, [{"kind": "namespace", "name": NAMESPACE}, FILE, POLICY, *labels])
        self.writes.clear()

    def add_gpu_pod(self, name, on):
        self.put("/api/v1/namespaces/team/pods", pod(name, container(gpu=1), nodeName=on))

    def run_kubelets(self):
        for name in ("n1", "n2"):
            status = self.objects[f"{NODES}/{name}"]["status"]
            is_up = status["conditions"][0]["status"] == "True"
            if is_up and DAEMON_SET not in self.objects and self.objects.pop(f"{HOME}/pods/agent-{name}", None):
                self.forgets_at[name] = self.clock.now + 300
            if name in self.forgets_at:
                status["allocatable"][GPU], status["capacity"][GPU] = "0", "10"
                if self.clock.now > self.forgets_at[name]:
                    status["capacity"][GPU] = "0"
                    del self.forgets_at[name]

    def helm_uninstall(self, _):
        self.spend_a_write()
        assert not offering(self, ["n1", "n2"], GPU), "with no webhook, GPU pods would be bound there and fail"
        self.release = None

    def spend_a_write(self):
        self.writes_left -= 1
        if self.writes_left < 0:
            raise Killed

    def request(self, method, path, body=None, **options):
        if method != "GET":
            self.spend_a_write()
        if method == "PATCH" and (path.startswith(POLICIES) or "labels" in body.get("metadata", {})):
            agents = {agent["spec"]["nodeName"] for agent in our_pods(self, NAMESPACE)}
            assert path.rpartition("/")[2] not in agents and not (agents and path.startswith(POLICIES)), "two plugins"
        return super().request(method, path.removesuffix("/status"), body, **options)

    def on_post(self, path, body, options):
        if path.endswith("/pods"):
            assert self.release, "the pod's account has gone"
            body["status"], body["metadata"]["namespace"] = {"phase": self.cleaners_end_in}, NAMESPACE
            self.objects[f"{path}/{body['metadata']['name']}/log"] = {"metadata": {"name": "log"}}
            self.cleaned |= {body["spec"]["nodeName"]} if self.cleaners_end_in == "Succeeded" else set()
        return super().on_post(path, body, options)

    def on_delete(self, path, body, options):
        for item in self.items(path, label_selector=options["label_selector"]) if "label_selector" in options else ():
            self.objects.pop(f"{path}/{item['metadata']['name']}/log", None)
            del self.objects[f"{path}/{item['metadata']['name']}"]
        if path == HOME:
            self.objects = {at: item for at, item in self.objects.items() if f"/{NAMESPACE}/" not in at}
        return {} if "label_selector" in options else super().on_delete(path, body, options)

    def removal(self, host=HOST, **variables):
        state = {"nodes": by_name(self.items(NODES)), "release": self.release, "pods": our_pods(self, NAMESPACE)}
        state |= {"record": self.record(), "workloads": unfinished_pods(self)}
        return plan_removal(self, survey(host, {"hami_uninstall_wait": True, **variables}, **state))

    def uninstall(self, host=HOST, **variables):
        """As the playbook orders it."""
        removal = self.removal(host, **variables)
        assert list(check_removal(removal)) == []
        if not removal.is_due:
            return None
        held = Withdrawal(self, removal, print).run()
        reached = {removal.survey.node_of_host[name] for name in removal.work_of_hosts(held)}
        self.cleaned |= reached
        finish = Finish(self, removal.survey.settings, held, print)
        finish.run(reached)
        return finish

    def record(self):
        return read_record(self, NAMESPACE)[0]

    def marks(self, name):
        item = self.objects[f"{NODES}/{name}"]
        return item["metadata"]["labels"], list(item["metadata"]["annotations"]), item["status"]["capacity"].get(GPU)

    def has_stock_plugin(self):
        return self.objects[f"{POLICIES}/policy"]["spec"]["devicePlugin"]["enabled"]

    def assert_as_before(self):
        assert [self.marks(name) for name in ("n1", "n2", "n3")] == [
            ({}, [], None),
            ({"gpu": "off"}, [], None),
            ({}, [], "8"),
        ]
        assert [path for path in self.objects if NAMESPACE in path] == []
        assert (self.release, self.has_stock_plugin(), self.cleaned) == (None, True, {"n1", "n2"})
        assert "/api/v1/namespaces/team/pods/theirs" in self.objects


@pytest.fixture
def world(clock, monkeypatch):
    return World(clock, monkeypatch)


def test_the_cluster_ends_as_it_began_and_a_second_run_writes_nothing(world):
    finish = world.uninstall()
    world.assert_as_before()
    assert (finish.kept, finish.left) == ([], [])
    world.writes.clear()
    assert (world.uninstall(), world.writes) == (None, [])


def test_a_run_that_is_killed_at_any_write_resumes(clock, monkeypatch):
    for writes in count():
        world = World(clock, monkeypatch)
        world.add_gpu_pod("tenant", "n1")
        world.writes_left = writes
        try:
            world.uninstall(hami_uninstall_gpu_pods="delete")
            break
        except Killed:
            world.writes_left = float("inf")
        clock.sleep(1)
        assert world.uninstall(hami_uninstall_gpu_pods="delete").left == []
        world.assert_as_before()
    assert writes > 15


@pytest.mark.parametrize(
    ("expected", "spoil"),
    [
        ("gpu-pods-running", lambda world: world.add_gpu_pod("tenant", "n2")),
        ("record-unknown", lambda world: append_to_record(world, NAMESPACE, [{"kind": "firmware"}])),
        ("record-unknown", lambda world: append_to_record(world, NAMESPACE, ["text"])),
        ("release-foreign", lambda world: setattr(world, "release", replace(RELEASE, chart="hami"))),
    ],
)
def test_what_stops_the_run(world, expected, spoil):
    spoil(world)
    assert [finding.id for finding in check_removal(world.removal())] == [expected]


def test_an_installation_in_another_namespace_is_named():
    webhook = {"metadata": {"annotations": {"meta.helm.sh/release-namespace": "kube-system"}}}
    (finding,) = check_removal(Removal(survey(webhook=webhook)))
    assert "installed in kube-system" in finding.found


def test_a_node_whose_pods_are_left_running_waits_for_a_later_run(world):
    world.add_gpu_pod("tenant", "n1")
    finish = world.uninstall(hami_uninstall_gpu_pods="leave")
    assert [line.split(",")[0] for line in finish.left] == ["n1: everything"]
    assert (world.cleaned, world.marks("n1")[0], world.has_stock_plugin()) == ({"n2"}, {"gpu": "on"}, False)
    del world.objects["/api/v1/namespaces/team/pods/tenant"]
    world.uninstall()
    world.assert_as_before()


def test_a_node_that_is_down_keeps_its_labels_and_holds_the_policy_back(world):
    world.objects[f"{NODES}/n2"]["status"]["conditions"][0]["status"] = "Unknown"
    assert world.uninstall().held == ["n2"]
    assert (world.marks("n2")[0], world.marks("n1")[0], world.has_stock_plugin()) == ({"gpu": "on"}, {}, False)


def test_a_kubeconfig_alone_does_what_it_can_and_keeps_the_rest_on_record(world):
    (left,) = world.uninstall(None).left
    assert left.startswith("n1: our changes to the runtime")
    assert ([entry["kind"] for entry in world.record()], world.cleaned) == (["namespace", "file"], {"n1", "n2"})
    world.uninstall()
    world.assert_as_before()


def test_files_that_no_pod_could_remove_are_named(world):
    world.cleaners_end_in = "Failed"
    assert world.uninstall().left == ["n2: the agent's idle files in /usr/local/vgpu"]
    assert HOME not in world.objects


def test_by_default_the_kubelets_are_not_waited_for_and_the_capacity_is_named(world, clock):
    began = clock.now
    (left,) = world.uninstall(hami_uninstall_wait=survey().settings.of(Choices).uninstall_wait).left
    assert (left.startswith("n1, n2: the Node's status lists nvidia.com/gpu"), clock.now - began < 10) == (True, True)


def test_a_release_that_was_removed_by_hand_is_still_cleaned_up_after(world, clock):
    world.release = world.objects.pop(DAEMON_SET) and None
    clock.sleep(1)
    assert world.uninstall().left == ["n2: the agent's idle files in /usr/local/vgpu"]
    assert (world.marks("n1"), world.marks("n2")) == (({}, [], None), ({"gpu": "off"}, [], None))


def kill_a_migration(cluster):
    for kind in ("validatingadmissionpolicies", "validatingadmissionpolicybindings"):
        cluster.put(f"/apis/admissionregistration.k8s.io/v1/{kind}", {"metadata": {"name": "hami-migration"}})


@pytest.mark.parametrize("release", [None, replace(RELEASE, chart="hami", status="uninstalled")])
def test_a_migration_killed_between_the_two_releases_leaves_no_admission_policy(world, clock, release):
    world.uninstall()
    kill_a_migration(world)
    world.release = release
    world.uninstall()
    assert [path for path in world.objects if "hami-migration" in path] == []


def test_a_migration_killed_while_hami_is_still_installed_must_go_back_first(world):
    kill_a_migration(world)
    world.release = replace(RELEASE, chart="hami")
    assert [finding.id for finding in check_removal(world.removal())] == ["upgrade-unfinished"]


def test_what_others_changed_or_added_is_kept_and_named(world):
    world.objects[f"{NODES}/n1"]["metadata"]["labels"]["gpu"] = "reserved"
    world.put(f"{HOME}/configmaps", {"metadata": {"name": "notes"}})
    world.put(f"{HOME}/configmaps", {"metadata": {"name": "x", "labels": {"app.kubernetes.io/managed-by": "hami.gpu"}}})
    assert world.uninstall().kept == [
        "n1: the label gpu is now reserved",
        "namespace hami-system, which also holds ConfigMap notes",
    ]
    assert world.marks("n1")[0] == {"gpu": "reserved"}
    assert [path.removeprefix(HOME) for path in sorted(world.objects) if NAMESPACE in path] == [
        "",
        "/configmaps/kube-root-ca.crt",
        "/configmaps/notes",
    ]


def test_a_namespace_that_was_there_before_stays(world):
    record = world.objects[f"{HOME}/configmaps/hami-site-record"]["data"]
    record["record.json"] = record["record.json"].replace('{"kind":"namespace","name":"hami-system"},', "")
    world.uninstall()
    assert (HOME in world.objects, world.record()) == (True, [])


def test_the_other_plugins_resources_are_left_alone(world):
    def stock_plugin_returns():
        if world.has_stock_plugin():
            world.forgets_at.clear()
            for name in ("n1", "n2"):
                for table in ("capacity", "allocatable"):
                    world.objects[f"{NODES}/{name}"]["status"][table][GPU] = "1"

    world.clock.watchers.append(stock_plugin_returns)
    assert (world.uninstall().left, world.marks("n1")[2]) == ([], "1")


@pytest.mark.parametrize(
    ("history", "now", "patch", "is_kept"),
    [
        ([(None, "on")], "on", {"gpu": None}, False),
        ([(None, "on")], None, {}, False),
        ([("off", "on")], None, {}, True),
        ([("a", "b"), ("b", "c")], "c", {"gpu": "a"}, False),
        ([("a", "b"), ("b", "c")], "b", {"gpu": "a"}, False),
        ([(None, "on"), ("theirs", "on")], "on", {"gpu": "theirs"}, False),
    ],
)
def test_labels_are_undone_newest_first(history, now, patch, is_kept):
    entries = [label_entry("n", "gpu", *change) for change in history]
    change = restoration_of(node("n", labels={"gpu": now} if now else {}), entries)
    assert (change.labels, bool(change.kept)) == (patch, is_kept)


def test_a_label_entry_without_its_value_is_restored():
    entry = {"kind": "label", "node": "n", "key": "gpu", "previous": None}
    assert restoration_of(node("n", labels={"gpu": "on"}), [entry]).labels == {"gpu": None}
