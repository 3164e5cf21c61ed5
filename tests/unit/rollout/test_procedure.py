import pytest

from ansible_collections.hami.gpu.plugins.module_utils.driver_users import find_driver_users
from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.lock import LEASE, LockLost
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.runtime import RuntimeChange
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout import procedure
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.health import shortfall
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.inventory import Inventory
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.scope import runtime_scope
from tests.support.fake_fleet import Run

ENTRY = {"kind": "file", "node": "n1", "path": "/etc/containerd/config.toml"}


def changing(fleet, **options):
    run = Run(fleet, **options)
    run.begin()
    run.on("n1").drain()
    run.on("n1").change(fleet.look("n1"))
    return run


@pytest.mark.parametrize(
    ("mode", "host", "reboots"),
    [
        ("auto", {}, False),
        ("auto", {"host_holders": ["nvidia-persiste (pid 7)"]}, False),
        ("auto", {"driver_problem": "Driver/library version mismatch"}, True),
        ("auto", {"stale": ["nv-hostengine (pid 9)"]}, True),
        ("auto", {"reboot_required": True}, True),
        ("always", {}, True),
        ("never", {"driver_problem": "Driver/library version mismatch"}, False),
    ],
)
def test_a_host_reboots_if_needed(fleet, mode, host, reboots):
    run = changing(fleet, reboot=mode)
    assert run.on("n1").decide_reboot(fleet.look("n1", **host))["reboots"] == reboots


def test_a_host_whose_driver_comes_from_a_pod_needs_no_nvidia_smi(fleet):
    run = changing(fleet, inventory=Inventory({name: name for name in fleet.nodes}, {}, has_host_drivers=False))
    host = fleet.look("n1", driver_problem="nvidia-smi is not installed")
    assert not run.on("n1").decide_reboot(host)["reboots"]
    run.on("n1").check(host)
    assert run.results["n1"] == "done"


@pytest.mark.parametrize(
    ("runtime", "goal", "reboots"),
    [("cri-o://1.33.0", "default", True), ("cri-o://1.33.0", "cdi", False), ("containerd://2.1.4", "default", False)],
)
def test_a_new_default_runtime_reboots_crio_even_in_a_resumed_run(fleet, runtime, goal, reboots):
    fleet.nodes["n1"]["status"]["nodeInfo"]["containerRuntimeVersion"] = runtime
    inventory = Inventory({"n1": "n1"}, {})
    changing(fleet, scope=runtime_scope(fleet.nodes, inventory, {"n1": RuntimeChange(runtime, [goal], [])}))
    run = changing(fleet, scope=runtime_scope(fleet.nodes, inventory, {}))
    assert run.on("n1").decide_reboot(fleet.look("n1"))["reboots"] == reboots


def test_a_reboot_that_did_not_happen_is_a_failure(fleet):
    run = changing(fleet, reboot="always")
    run.on("n1").decide_reboot(fleet.look("n1"))
    with pytest.raises(SiteError, match="has not rebooted"):
        run.on("n1").check(fleet.look("n1"))


def test_with_no_reboot_allowed_a_pod_that_holds_a_card_stops_the_change(fleet):
    run = Run(fleet, reboot="never")
    run.begin()
    with pytest.raises(SiteError, match="still open in pods that a drain leaves: dcgm"):
        run.on("n1").change(fleet.look("n1", pod_holders=["dcgm-exporter (pid 4)"]))
    run.on("n1").fail("as above")
    assert fleet.cordoned == []


def test_the_status_from_before_a_reboot_is_not_believed(fleet):
    run = changing(fleet)
    run.on("n1").decide_reboot(fleet.look("n1"))
    with pytest.raises(SiteError, match="has not reported since the reboot"):
        run.on("n1").check(fleet.look("n1", boot_id="new"))


def test_a_node_that_comes_back_with_fewer_cards_stays_cordoned_with_the_reason_until_it_is_whole(fleet):
    run = changing(fleet)
    run.change("n1")
    allocatable = fleet.nodes["n1"]["status"]["allocatable"]
    allocatable["nvidia.com/gpu"] = "0"
    for attempt in (run, again := Run(fleet)):
        if attempt is again:
            again.change(*again.begin())
        with pytest.raises(SiteError, match="offers 0 of its 10 nvidia") as failure:
            attempt.on("n1").check(fleet.look("n1"))
        attempt.on("n1").fail(str(failure.value))
        assert (fleet.cordoned, "offers 0 of its 10" in fleet.state("n1").reason) == (["n1"], True)
    allocatable["nvidia.com/gpu"] = "10"
    assert (len(Run(fleet).all()), fleet.cordoned) == (3, [])


def test_cards_that_were_cut_another_way_are_not_missing():
    assert not shortfall({"nvidia.com/gpu": 2}, {"nvidia.com/mig-1g.5gb": 7})


@pytest.mark.parametrize("recovers", [True, False])
def test_a_failed_change_is_rolled_back_and_the_node_returns_only_if_healthy(fleet, recovers):
    run = changing(fleet, undo=[ENTRY, {**ENTRY, "node": "n2"}])
    run.change("n1")
    assert run.on("n1").fail("It broke") == {"undoes": True, "rechecks": True, "undo": [ENTRY]}
    run.on("n1").begin_undo(fleet.look("n1"))
    run.on("n1").note_undo()
    run.on("n1").decide_reboot(fleet.look("n1"))
    if recovers:
        run.on("n1").check(fleet.look("n1"))
    else:
        run.on("n1").keep_cordoned("Still broken")
    assert (run.results["n1"], fleet.cordoned) == ("failed", [] if recovers else ["n1"])
    assert fleet.state("n1").reason.startswith("It broke. It was rolled back.")


def test_a_failed_take_over_hands_the_node_back(fleet, monkeypatch):
    swaps = []

    def swap(cluster, settings, node, kind, say):
        swaps.append((kind, fleet.cordoned, dict(fleet.nodes[node]["metadata"]["labels"])))
        fleet.nodes[node]["status"]["allocatable"]["nvidia.com/gpu"] = "1"

    monkeypatch.setattr(procedure, "swap", swap)
    run = changing(fleet, change="take_over")
    assert run.on("n1").fail("The smoke Job failed")["undoes"]
    run.on("n1").begin_undo()
    run.on("n1").check()
    assert swaps == [("take_over", ["n1"], {}), ("hand_back", ["n1"], {})]
    assert (run.results["n1"], fleet.cordoned) == ("failed", [])


def test_a_run_killed_during_the_change_repeats_it_and_can_still_roll_back(fleet):
    changing(fleet, undo=[ENTRY])
    run = Run(fleet)
    assert run.begin() == ["n1"]
    assert run.on("n1").drain()["needs_change"]
    assert run.on("n1").fail("It broke")["undo"] == [ENTRY]


@pytest.mark.parametrize("has_rebooted", [True, False])
def test_a_run_killed_after_the_change_reboots_exactly_once(fleet, has_rebooted):
    changing(fleet, reboot="always").on("n1").decide_reboot(fleet.look("n1"))
    if has_rebooted:
        fleet.reboot("n1")
    run = Run(fleet, reboot="always", nodes=["n1"])
    run.all()
    assert fleet.look("n1")["boot_id"] == "boot-n1+"
    assert (fleet.state("n1").stage, fleet.state("n1").seconds) == ("done", 0)


def test_a_half_changed_node_that_cannot_be_drained_again_stays_cordoned_and_is_not_rolled_back(fleet):
    changing(fleet, undo=[ENTRY])
    run = Run(fleet)
    run.begin()
    fleet.add_pod("debug", "n1", owner=None)
    with pytest.raises(SiteError):
        run.on("n1").drain()
    assert run.on("n1").fail("as above") == {"undoes": False, "rechecks": False}
    assert fleet.cordoned == ["n1"]


def test_a_run_that_lost_the_lock_evicts_nothing_and_leaves_the_node_to_the_new_holder(fleet):
    fleet.add_pod("web", "n1")
    run = Run(fleet)
    run.begin()
    fleet.objects[LEASE]["spec"]["holderIdentity"] = "another"
    with pytest.raises(LockLost):
        run.on("n1").drain()
    assert (fleet.pods, fleet.cordoned, fleet.state("n1").stage) == ({"web"}, ["n1"], "draining")


def test_the_drivers_users_are_found(tmp_path):
    library = "7f-80 r-xp 0 08:01 5 /usr/lib/libnvidia-ml.so.550.54"
    for pid, cgroup, target, maps in [
        (1, "0::/init.scope", "/dev/null", "7f-80 r-xp 0 08:01 5 /usr/lib/libc.so.6 (deleted)"),
        (2, "0::/system.slice/nvidia-persistenced.service", "/dev/nvidia0", f"{library} (deleted)"),
        (3, "0::/kubepods.slice/x.scope", "/host/dev/nvidiactl", library),
    ]:
        (process := tmp_path / str(pid)).joinpath("fd").mkdir(parents=True)
        (process / "fd/3").symlink_to(target)
        for name, text in {"comm": "program", "cgroup": cgroup, "maps": maps}.items():
            (process / name).write_text(f"{text}\n")
    (tmp_path / "4").mkdir()
    assert find_driver_users(tmp_path) == {
        "host_holders": ["program (pid 2)"],
        "pod_holders": ["program (pid 3)"],
        "stale": ["program (pid 2)"],
    }
