"""The playbook itself, on more nodes than the lab has. The GPU Operator's change needs no SSH."""

from types import SimpleNamespace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.lock import LEASE
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.gpu_operator import HOLD_LABEL, STATE_LABEL
from tests.support.fake_cluster import served
from tests.support.fake_fleet import Fleet
from tests.support.playing import play


def roll_out(fleet, folder, meanwhile=lambda: None, **variables):
    with served(fleet, folder, meanwhile) as kubeconfig:
        variables = {f"hami_rollout_{name}": value for name, value in variables.items()}
        return play("rollout", folder, hami_kubeconfig=str(kubeconfig), **variables)


@pytest.fixture
def seven():
    return Fleet(SimpleNamespace(watchers=[]), 7)


def test_a_canary_then_batches_until_the_failures_exceed_the_budget(seven, tmp_path):
    out_together = set()

    def meanwhile():
        if seven.nodes["n7"]["metadata"]["labels"].get(HOLD_LABEL) and "late" not in seven.pods:
            seven.add_pod("late", "n1", owner=None)  # After the plan, which made n1 the canary.
        out_together.add(tuple(seven.cordoned))
        for name, node in seven.nodes.items():
            if name in seven.cordoned and HOLD_LABEL not in node["metadata"]["labels"]:
                node["metadata"]["labels"][STATE_LABEL] = "upgrade-failed" if name in ("n3", "n5") else "upgrade-done"

    for node in seven.nodes.values():
        node["metadata"]["labels"][STATE_LABEL] = "upgrade-required"
    result = roll_out(seven, tmp_path, meanwhile, change="gpu_operator", batch_size=2, max_failures=1)
    assert result.says("3 done, 2 failed, 1 skipped, 1 left"), result.output
    assert result.says("n3 failed - STILL CORDONED. The GPU Operator reports upgrade-failed."), result.output
    assert out_together == {(), ("n2",), ("n3",), ("n3", "n4"), ("n3", "n5"), ("n3", "n5", "n6")}
    assert (result.status, seven.cordoned, LEASE in seven.objects) == (2, ["n3", "n5"], False)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("- ansible.builtin.atp: {name: driver}", "ansible.builtin.atp"),
        ("- {hosts: all, tasks: []}", "whose tasks Ansible cannot read"),
        ("# nothing yet", "holds no list of tasks"),
    ],
)
def test_tasks_that_could_not_run_are_refused_before_the_cluster_is_touched(seven, tmp_path, text, says):
    (path := tmp_path / "driver.yml").write_text(text)
    result = roll_out(seven, tmp_path, tasks=str(path))
    assert (result.status, result.says(says), seven.writes) == (2, True, []), result.output
