import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.outlook import Outlook
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.spread import spread_scheduler
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.state import PAUSE_LABEL
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.summary import needs_attention
from tests.support.clock import START
from tests.support.fake_fleet import Run

SCHEDULER = {"labels": {"app.kubernetes.io/component": "hami-scheduler"}, "namespace": "hami-system"}
AGENT = {"labels": {"app.kubernetes.io/component": "hami-device-plugin"}, "namespace": "hami-system"}
IGNORES = {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]}


@pytest.mark.parametrize(
    ("pod", "says", "consent"),
    [
        ({"owner": None}, "nothing would recreate team/kept", "evict_unmanaged"),
        ({"volumes": [{"emptyDir": {}}]}, "emptyDir data of team/kept", "delete_local_data"),
    ],
)
def test_what_a_drain_would_destroy_needs_consent(fleet, pod, says, consent):
    fleet.add_pod("kept", "n1", **pod)
    run = Run(fleet)
    assert run.all() == [["n2"], ["n3"]]
    assert says in run.rows["n1"].note
    assert (Run(fleet, **{consent: True}).all(), fleet.pods) == ([["n1"]], set())


@pytest.mark.parametrize(
    ("spec", "failed", "is_safe"),
    [
        ({"backoffLimit": 6}, 0, True),
        ({"backoffLimit": 0}, 0, False),
        ({"backoffLimit": 2}, 2, False),
        ({"backoffLimit": 0, "podFailurePolicy": IGNORES}, 0, True),
        ({"backoffLimit": 2**31 - 1, "backoffLimitPerIndex": 0}, 0, False),
    ],
)
def test_a_job_with_no_retry_left_would_not_recreate_its_pod(fleet, spec, failed, is_safe):
    fleet.add_pod("train", "n1", owner="Job")
    job = {
        "metadata": {"name": "train", "namespace": "team", "uid": "of-train"},
        "spec": spec,
        "status": {"failed": failed},
    }
    fleet.put("/apis/batch/v1/namespaces/team/jobs", job)
    run = Run(fleet)
    assert ("n1" not in run.plan.passed_over) == (Outlook(run.work).obstacle("n1") is None) == is_safe


def test_pods_that_hold_nothing_of_value_are_no_obstacle(fleet):
    fleet.add_pod("shm", "n1", volumes=[{"emptyDir": {"medium": "Memory"}}])
    fleet.add_pod("logs", "n1", owner="DaemonSet", volumes=[{"emptyDir": {}}])
    fleet.add_pod("static", "n1", owner="Node", annotations={"kubernetes.io/config.mirror": "x"})
    fleet.add_pod("over", "n1", owner=None)["status"]["phase"] = "Succeeded"
    assert len(Run(fleet).all()) == 3
    assert fleet.pods == {"logs", "static", "over"}


def test_a_bare_pod_that_arrives_at_the_last_moment_survives(fleet):
    run = Run(fleet)
    run.begin()
    fleet.add_pod("late", "n1", owner=None)
    with pytest.raises(SiteError, match="nothing would recreate team/late"):
        run.on("n1").drain()
    assert (fleet.pods, fleet.cordoned) == ({"late"}, [])


def test_a_blocking_budget_is_named_before_any_cordon_and_bypassed_only_when_told(fleet):
    fleet.add_pod("web", "n1", labels={"app": "web"})
    fleet.add_budget("strict", 0, app="web")
    run = Run(fleet)
    assert run.all(seconds=0) == [["n2"], ["n3"]]
    assert run.rows["n1"].note == "the disruption budget team/strict (2 healthy, 2 needed) holds team/web"
    assert (needs_attention(run.rows["n1"]), fleet.state("n1"), fleet.clock.now) == (True, None, START)
    assert (Run(fleet, ignore_budgets=True).all(), fleet.pods) == ([["n1"]], set())


@pytest.mark.parametrize(("recovers_after", "result"), [(30, "done"), (700, "blocked")])
def test_a_budget_whose_pods_are_starting_is_awaited_with_no_cordon(fleet, clock, recovers_after, result):
    fleet.add_pod("web", "n1", labels={"app": "web"})
    status = fleet.add_budget("web", 0, expected=3, app="web")["status"]

    def recover():
        assert status["disruptionsAllowed"] or not fleet.cordoned
        status["disruptionsAllowed"] = int(clock.now >= START + recovers_after)

    clock.watchers.append(recover)
    run = Run(fleet, nodes=["n1"])
    run.all()
    assert run.results == {"n1": result}


def stuck_drain(fleet, **options):
    fleet.add_pod("web", "n1", labels={"app": "web"})
    run = Run(fleet, **options)
    run.begin()
    fleet.add_budget("late", 0, app="web")
    return run


def test_a_drain_that_times_out_gives_the_untouched_node_back(fleet):
    run = stuck_drain(fleet)
    with pytest.raises(SiteError, match="After 10 min 0 s of draining, the disruption budget team/late"):
        run.on("n1").drain()
    assert run.on("n1").fail("as above") == {"undoes": False, "rechecks": False}
    assert (fleet.cordoned, run.results["n1"]) == ([], "failed")


def test_a_drain_ends_with_the_window(fleet):
    run = stuck_drain(fleet, window=100)
    assert run.on("n1").drain()["is_left"]
    assert (fleet.cordoned, run.results["n1"], fleet.clock.now) == ([], "left", START + 100)


def test_the_agent_and_daemons_let_go_of_the_driver_before_the_change(fleet):
    fleet.add_pod("agent-n1", "n1", owner="DaemonSet", **AGENT)
    fleet.add_pod("idle", "n1", owner="DaemonSet", mib=100)
    run = Run(fleet, nodes=["n1"])
    run.change(*run.begin())
    assert (fleet.pods, PAUSE_LABEL in fleet.nodes["n1"]["metadata"]["labels"]) == (set(), True)
    run.on("n1").check(fleet.look("n1"))
    assert PAUSE_LABEL not in fleet.nodes["n1"]["metadata"]["labels"]


@pytest.mark.parametrize(("closed", "left"), [(["n2"], set()), (["n2", "n3"], {"scheduler"})])
def test_the_scheduler_stays_for_the_smoke_job_if_it_has_nowhere_to_go(fleet, closed, left):
    fleet.add_pod("scheduler", "n1", **SCHEDULER)
    for name in closed:
        fleet.kubectl_cordon(name)
    Run(fleet, nodes=["n1"]).all()
    assert fleet.pods == left


def add_replica(fleet, name, node, role="follower"):
    labels = {**SCHEDULER["labels"], "hami.io/scheduler-role": role}
    replica = fleet.add_pod(name, node, namespace="hami-system", labels=labels)
    replica["status"]["conditions"] = [{"type": "Ready", "status": "True"}]
    return replica


def test_the_agent_stops_while_a_scheduler_replica_lingers_and_the_change_waits_for_both(fleet, clock):
    add_replica(fleet, "replica", "n1")["metadata"]["deletionTimestamp"] = "now"
    fleet.add_pod("agent-n1", "n1", owner="DaemonSet", **AGENT)
    path = "/api/v1/namespaces/hami-system/pods/replica"
    clock.watchers.append(lambda: clock.now > START + 3 and "agent-n1" not in fleet.pods and fleet.objects.pop(path))
    run = Run(fleet, nodes=["n1"])
    run.on(*run.begin()).drain()
    assert fleet.pods == set()


@pytest.mark.parametrize(("closed", "after"), [([], {"leader", "new"}), (["n2", "n3"], {"leader", "follower"})])
def test_replicas_that_share_a_node_are_parted_and_the_leader_stays(fleet, clock, closed, after):
    add_replica(fleet, "follower", "n1")
    add_replica(fleet, "leader", "n1", "leader")
    clock.watchers.append(lambda: add_replica(fleet, "new", "n2"))
    for name in closed:
        fleet.kubectl_cordon(name)
    for _ in range(2):
        spread_scheduler(Run(fleet).work)
    assert fleet.pods == after


def test_a_long_drain_does_not_tell_of_each_pod_that_leaves(fleet, clock):
    pods = [fleet.add_pod(f"slow-{number}", "n1") for number in range(20)]
    for pod in pods:
        pod["metadata"]["deletionTimestamp"] = "now"
    clock.watchers.append(lambda: fleet.objects.pop(f"/api/v1/namespaces/team/pods/{pods.pop()['metadata']['name']}"))
    run = Run(fleet, nodes=["n1"])
    run.on(*run.begin()).drain()
    assert (sum("waiting, as" in line for line in fleet.said), fleet.pods) == (1, set())
