"""The order of an upgrade's steps, on a cluster in memory whose controllers act whenever the run sleeps."""

import time
from dataclasses import replace
from functools import partial

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.cordon import cordoned_by
from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings
from ansible_collections.hami.gpu.plugins.plugin_utils.site import helm, installed
from ansible_collections.hami.gpu.plugins.plugin_utils.site.smoke import Outcome
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade import serving, work
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.agents import unfinished_since
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.move import Move, Pace
from ansible_collections.hami.gpu.plugins.plugin_utils.upgrade.shims import OtherShims, find_other_shims
from hami.model.grants import Slice
from hami.model.shims import OTHER_SHIMS_ANNOTATION, encode_other_shims
from tests.support.clock import Clock
from tests.support.fake_cluster import FakeCluster
from tests.support.objects import T4, container, node, pod
from tests.support.site import RELEASE

APPS, PODS = "/apis/apps/v1/namespaces/hami-system", "/api/v1/namespaces/hami-system/pods"
AGENT = {"app.kubernetes.io/component": "hami-device-plugin"}
NODES = ["n1", "n2", "n3", "n4"]


class Killed(BaseException):
    pass


class World(FakeCluster):
    def __init__(self, monkeypatch):
        super().__init__()
        self.builds, self.smoked, self.verdicts, self.crashing = ["old"], [], {}, set()
        self.values = {"old": {}, "new": {}}
        self.clock = Clock(monkeypatch)
        self.clock.watchers.append(self.start_agents)
        rolled_out = {"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2}
        for kind, name in (("deployments", "hami-scheduler"), ("daemonsets", "hami-device-plugin")):
            self.put(f"{APPS}/{kind}", {"metadata": {"name": name, "generation": 1}, "spec": {}, "status": rolled_out})
        for name in NODES:
            self.put("/api/v1/nodes", node(name, T4))
        self.install("old")
        self.start_agents()
        for module in (helm, installed):
            monkeypatch.setattr(module, "read_release", self.release)
        monkeypatch.setattr(helm, "manage", lambda _, verb, name, number: self.install(self.builds[int(number)]))
        monkeypatch.setattr(serving, "admission_obstacles", lambda *_: [])
        monkeypatch.setattr(serving, "evidence_of", lambda *_: [])
        monkeypatch.setattr(serving, "run_smoke", self.smoke)

    def release(self, *_):
        return replace(RELEASE, revision=len(self.builds) - 1, values=self.values[self.builds[-1]])

    def install(self, build):
        self.builds.append(build)
        metadata = {"name": build, "labels": {**AGENT, "controller-revision-hash": build}}
        self.put(f"{APPS}/controllerrevisions", {"metadata": metadata, "revision": len(self.builds)})

    def start_agents(self):
        for name in set(NODES) - self.agents().keys():
            build = self.builds[-1]
            works = (name, build) not in self.crashing
            state = {"running": {}} if works else {"waiting": {"reason": "CrashLoopBackOff"}}
            item = pod(f"{build}-{name}", labels={**AGENT, "controller-revision-hash": build}, nodeName=name)
            item["status"] = {
                "phase": "Running",
                "conditions": [{"type": "Ready", "status": str(works)}],
                "containerStatuses": [{"state": state, "restartCount": 0}],
            }
            item["metadata"]["namespace"] = "hami-system"
            self.put(PODS, item)

    def agents(self):
        return {one["spec"]["nodeName"]: one["metadata"]["name"].partition("-")[0] for one in self.items(PODS)}

    def cordons(self):
        return {one["metadata"]["name"]: by for one in self.items("/api/v1/nodes") if (by := cordoned_by(one))}

    def smoke(self, _, settings):
        assert self.cordons().keys() >= set(settings.smoke_nodes)
        self.smoked.append(settings.smoke_nodes)
        if "killed" in map(self.verdicts.get, settings.smoke_nodes):
            raise Killed
        return [Outcome(name, self.verdicts.get(name, "passed")) for name in settings.smoke_nodes]

    def on_patch(self, path, body, options):
        item = super().on_patch(path, body, options)
        if body.get("spec", {}).get("unschedulable"):
            fields = {"f:spec": {"f:unschedulable": {}}}
            item["metadata"]["managedFields"] = [{"manager": options["field_manager"], "fieldsV1": fields}]
        return item

    def on_delete(self, path, body, options):
        name = self.objects[path]["spec"]["nodeName"]
        assert name in self.cordons()
        assert not any(one["spec"].get("nodeName") == name for one in self.items("/api/v1/namespaces/team/pods"))
        assert self.objects[f"{APPS}/daemonsets/hami-device-plugin"]["spec"]["updateStrategy"]["type"] == "OnDelete"
        return super().on_delete(path, body, options)

    def upgrade(self, canary="", size=2, load=None):
        move = Move(work.Work(self, read_settings({}), lambda _: None), Pace(canary, size), load or {})
        move.run([partial(self.install, "new")], undo_to=1, fallback=1)

    def is_settled_on(self, build):
        strategy = self.objects[f"{APPS}/daemonsets/hami-device-plugin"]["spec"]["updateStrategy"]["type"]
        found = (set(self.agents().values()), self.cordons(), unfinished_since(self, "hami-system"), strategy)
        return found == ({build}, {}, 0, "RollingUpdate")


@pytest.fixture
def world(monkeypatch):
    return World(monkeypatch)


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({"load": {"n1": 3, "n2": 1, "n4": 2}}, [["n3"], ["n2", "n4"], ["n1"]]),
        ({"canary": "n4", "size": 9}, [["n4"], ["n1", "n2", "n3"]]),
    ],
)
def test_a_canary_goes_first_and_then_batches(world, options, order):
    world.upgrade(**options)
    assert world.smoked == order
    assert world.is_settled_on("new")


def test_a_full_node_is_no_failure_and_no_proof(world):
    world.verdicts = {"n1": "skipped"}
    world.upgrade()
    assert world.smoked == [["n1"], ["n2"], ["n3", "n4"]]
    assert world.is_settled_on("new")


def test_a_failure_in_a_later_batch_takes_every_node_back(world):
    world.verdicts = {"n3": "failed"}
    with pytest.raises(SiteError, match=r"(?s)smoke Job failed on n3.*Rolled back to revision 1"):
        world.upgrade()
    assert world.is_settled_on("old")
    assert ("DELETE", f"{PODS}/old-n4") not in world.writes


def test_an_agent_that_crashes_is_not_waited_for(world):
    world.crashing, start = {("n1", "new")}, world.clock.now
    with pytest.raises(SiteError, match=r"new-n1 cannot start \(CrashLoopBackOff\)"):
        world.upgrade()
    assert world.is_settled_on("old")
    assert world.clock.now - start < read_settings({}).timeout


def test_a_node_that_cannot_be_taken_back_stays_cordoned(world):
    world.crashing = {("n1", "new"), ("n1", "old")}
    with pytest.raises(SiteError, match="Going back to revision 1 failed too"):
        world.upgrade()
    assert (world.cordons(), unfinished_since(world, "hami-system")) == ({"n1": "hami-upgrade"}, 1)


def test_the_next_run_proves_and_uncordons_what_a_killed_one_left(world):
    world.verdicts = {"n3": "killed"}
    with pytest.raises(Killed):
        world.upgrade()
    assert unfinished_since(world, "hami-system") == 1
    world.verdicts, world.smoked = {}, []
    world.upgrade()
    assert world.smoked == [["n2"], ["n3", "n4"]]
    assert world.is_settled_on("new")


def test_someone_elses_cordon_and_a_silent_node_are_left_alone(world):
    world.request("PATCH", "/api/v1/nodes/n1", {"spec": {"unschedulable": True}}, field_manager="kubectl")
    world.put("/api/v1/nodes", node("n2", T4, ready=False))
    world.upgrade()
    assert world.cordons() == {"n1": "kubectl"}
    assert world.agents() == {"n1": "new", "n2": "old", "n3": "new", "n4": "new"}


def test_an_agent_stays_until_the_kubelet_has_taken_on_the_pods_bound_to_it(world):
    world.put("/api/v1/namespaces/team/pods", pod("arriving", container(gpu=1), nodeName="n1"))
    due = world.clock.now + 20
    world.clock.watchers.append(
        lambda: world.clock.now > due and world.objects.pop("/api/v1/namespaces/team/pods/arriving", None)
    )
    world.upgrade()
    assert world.is_settled_on("new")


def test_a_node_is_given_time_for_late_bindings_only_when_it_has_just_been_cordoned(world, monkeypatch):
    pauses, sleep = [], world.clock.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: pauses.append(seconds) or sleep(seconds))
    world.verdicts = {"n3": "failed"}
    with pytest.raises(SiteError):
        world.upgrade()
    # The canary, the failing batch, and the canary's way back; the batch was still cordoned for its own.
    assert pauses.count(3) == 3


def test_no_agent_that_needs_the_runtime_class_comes_while_a_pod_waits_without_it(world):
    world.values["new"] = {"devicePlugin": {"runtimeClassName": "nvidia"}}
    world.put("/api/v1/namespaces/team/pods", pod("waiting", container(gpu=1)))
    with pytest.raises(SiteError, match="team/waiting still waits, and lacks the RuntimeClass nvidia"):
        world.upgrade()
    assert (world.smoked, world.is_settled_on("old")) == ([], True)


def test_only_the_running_agent_is_believed_about_its_pods_shims(world):
    for name, agent in (("n1", "old-n1"), ("n2", "an-agent-before")):
        told = encode_other_shims(agent, [f"uid-earlier-{name}", "uid-ended"])
        world.put("/api/v1/nodes", node(name, T4, annotations={OTHER_SHIMS_ANNOTATION: told}))
        for age in ("earlier", "later"):
            item = pod(f"{age}-{name}", container(gpu=1), grant={"main": (Slice(T4.uuid, 1, 0),)}, nodeName=name)
            world.put("/api/v1/namespaces/team/pods", item)
    assert find_other_shims(work.Work(world, read_settings({}), print)) == OtherShims(["team/earlier-n1"], ["n2"])
