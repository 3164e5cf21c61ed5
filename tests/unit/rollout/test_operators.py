import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout import gpu_operator
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.gpu_operator import (
    HOLD_LABEL,
    STATE_LABEL,
    STAYS_CORDONED,
)
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.inventory import Inventory
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.npu_operator import APPROVAL, TRANSACTION_LABEL
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.scope import (
    gpu_operator_scope,
    npu_operator_scope,
    tasks_scope,
)
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.state import PAUSE_LABEL
from tests.support.fake_fleet import Run

POLICY = {"spec": {"driver": {"version": "25.5.0"}}}


def gpu_run(fleet, *states):
    """The Operator walks each node that it may touch through these states."""
    walks = {name: iter(states) for name in fleet.nodes}

    def operate():
        for name, node in fleet.nodes.items():
            labels = node["metadata"]["labels"]
            is_held = labels[STATE_LABEL] == "upgrade-required" and HOLD_LABEL in labels
            if not is_held and not (labels[STATE_LABEL] == "validation-required" and PAUSE_LABEL in labels):
                labels[STATE_LABEL] = next(walks[name], labels[STATE_LABEL])
                if labels[STATE_LABEL] == "upgrade-done" and STAYS_CORDONED not in node["metadata"]["annotations"]:
                    fleet.kubectl_cordon(name, wanted=False)

    for node in fleet.nodes.values():
        node["metadata"]["labels"][STATE_LABEL] = "upgrade-required"
    fleet.clock.watchers.append(operate)
    run = Run(fleet, scope=gpu_operator_scope(fleet.nodes), change="gpu_operator")
    gpu_operator.hold(run.work, gpu_operator.not_held(fleet.nodes.values()))
    run.on(*run.begin()).drain()
    return run


def test_the_gpu_operator_gets_one_node_and_leaves_it_cordoned_for_the_checks(fleet):
    run = gpu_run(fleet, "pod-restart-required", "validation-required", "upgrade-done")
    run.on("n1").change()
    assert fleet.cordoned == ["n1"]
    run.on("n1").check()
    assert (fleet.cordoned, gpu_operator.not_held(fleet.nodes.values())) == ([], [])
    assert gpu_operator_scope(fleet.nodes).due == ["n2", "n3"]


@pytest.mark.parametrize(("state", "cordoned"), [("upgrade-failed", ["n1"]), ("upgrade-required", [])])
def test_a_node_stays_cordoned_only_if_the_gpu_operator_began(fleet, state, cordoned):
    run = gpu_run(fleet, state)
    with pytest.raises(SiteError, match=state):
        run.on("n1").change()
    assert run.on("n1").fail("as above")["rechecks"]
    try:
        run.on("n1").check()
    except SiteError as error:
        run.on("n1").keep_cordoned(str(error))
    assert (fleet.cordoned, gpu_operator.not_held(fleet.nodes.values())) == (cordoned, [])
    assert (STAYS_CORDONED in fleet.nodes["n1"]["metadata"]["annotations"]) == bool(cordoned)


def test_a_gpu_operator_that_upgrades_nothing_is_refused(fleet):
    with pytest.raises(SiteError, match="autoUpgrade"):
        gpu_operator_scope(fleet.nodes)


def npu_run(fleet):
    run = Run(fleet, change="npu_operator", batch_size=3)
    run.on(*run.begin()).drain()
    return run, fleet.nodes["n1"]["metadata"]


def test_one_npu_node_is_approved_at_a_time_and_its_transaction_is_awaited(fleet, clock):
    run, metadata = npu_run(fleet)
    steps = iter(
        [
            lambda: metadata["labels"].update({TRANSACTION_LABEL: metadata["annotations"][APPROVAL]}),
            lambda: fleet.reboot("n1"),
            lambda: metadata["labels"].pop(TRANSACTION_LABEL),
        ]
    )
    clock.watchers.append(lambda: next(steps)())
    run.on("n1").change()
    assert (run.plan.batches, next(steps, None)) == ([["n1"], ["n2"], ["n3"]], None)
    assert APPROVAL not in metadata["annotations"]


def test_an_approval_that_is_not_taken_is_withdrawn(fleet):
    run, metadata = npu_run(fleet)
    with pytest.raises(SiteError, match="has not taken the approval"):
        run.on("n1").change()
    assert APPROVAL not in metadata["annotations"]


def test_a_resumed_run_does_not_approve_a_second_reboot(fleet, clock):
    run, metadata = npu_run(fleet)

    def die():
        raise KeyboardInterrupt

    clock.watchers.append(die)
    with pytest.raises(KeyboardInterrupt):
        run.on("n1").change()
    fleet.reboot("n1")
    run, _ = npu_run(fleet)
    run.on("n1").change()
    assert (fleet.state("n1").stage, APPROVAL in metadata["annotations"]) == ("changed", False)


@pytest.mark.parametrize(
    ("policy", "approved", "says"),
    [
        (POLICY, "true", "The reboot of n2 is already approved"),
        ({"spec": {"driver": {"upgradePolicy": {"autoUpgrade": True}}}}, "", "Turn it off"),
        (None, "", "Name it in hami_rollout_name"),
    ],
)
def test_an_npu_operator_that_could_reboot_busy_nodes_is_refused(fleet, policy, approved, says):
    fleet.nodes["n2"]["metadata"]["annotations"][APPROVAL] = approved
    with pytest.raises(SiteError, match=says):
        npu_operator_scope(fleet.nodes, Inventory({}, {}), policy, Run(fleet).work.options)


def test_npu_nodes_are_found_without_an_inventory_and_named_after_the_driver(fleet):
    fleet.nodes["n3"]["status"]["allocatable"]["huawei.com/Ascend310P"] = "4"
    scope = npu_operator_scope(fleet.nodes, Inventory({}, {}), POLICY, Run(fleet).work.options)
    assert (scope.name, scope.nodes) == ("npu-driver-25.5.0", ["n3"])


def test_tasks_reach_npu_nodes_beside_gpu_nodes_only_by_name(fleet, tmp_path):
    (path := tmp_path / "driver.yml").write_text("[]")
    inventory = Inventory({"n1": "n1"}, {"n2": "n2"})
    scope = tasks_scope(inventory, Run(fleet, tasks=str(path)).work.options)
    assert Run(fleet, scope=scope, inventory=inventory).plan.batches == [["n1"]]
    assert Run(fleet, scope=scope, inventory=inventory, nodes=["n2"]).plan.targets[0].is_npu
