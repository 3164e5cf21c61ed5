import json

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout import planning
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.inventory import Inventory
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.scope import Scope
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.state import ANNOTATION
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.summary import (
    describe_plan,
    needs_attention,
    table,
    verdict,
)
from tests.support.fake_fleet import Fleet, Run


def test_the_least_loaded_node_goes_alone_and_then_batches(six):
    six.add_pod("busy", "n1", mib=1000)
    run = Run(six, batch_size=2)
    assert run.plan.batches == run.all() == [["n2"], ["n3", "n4"], ["n5", "n6"], ["n1"]]
    assert (six.cordoned, six.pods, set(run.results.values())) == ([], set(), {"done"})


def test_two_control_plane_nodes_never_share_a_batch(fleet):
    for name in ("n2", "n3"):
        fleet.nodes[name]["metadata"]["labels"]["node-role.kubernetes.io/control-plane"] = ""
    assert Run(fleet, batch_size=2).all() == [["n1"], ["n2"], ["n3"]]


def test_a_finished_rollout_is_not_done_again_but_one_of_another_name_is(fleet):
    Run(fleet).all()
    assert Run(fleet).all() == []
    assert len(Run(fleet, name="next-month").all()) == 3


def test_nodes_go_in_the_users_order_and_by_either_name(fleet):
    inventory = Inventory({"a": "n1", "b": "n2", "c": "n3"}, {})
    assert Run(fleet, inventory=inventory, nodes=["n3", "a", "c"]).all() == [["n3"], ["n1"]]
    with pytest.raises(SiteError, match="names 'n4', but the nodes for this change are n1, n2, n3"):
        Run(fleet, nodes=["n1", "n4"])


def test_a_failed_canary_stops_the_run_whatever_the_budget(fleet):
    run = Run(fleet, max_failures=5)
    assert run.all(failing={"n1"}) == [["n1"]]
    assert run.results == {"n1": "failed", "n2": "left", "n3": "left"}
    assert run.rows["n2"].note == "the canary, n1, failed"
    assert fleet.cordoned == ["n1"]


@pytest.mark.parametrize(("budget", "begun"), [(0, 2), (1, 4), (2, 6)])
def test_no_node_starts_once_the_failures_exceed_the_budget(six, budget, begun):
    assert len(Run(six, max_failures=budget).all(failing={"n2", "n4"})) == begun


def test_a_node_that_fails_again_is_no_canary_once_others_are_done(fleet):
    Run(fleet).all(failing={"n2"})
    assert Run(fleet, max_failures=1).all(failing={"n2"}) == [["n2"], ["n3"]]


def test_a_host_that_ansible_lost_counts_as_failed(fleet):
    run = Run(fleet)
    assert (run.begin(), run.begin()) == (["n1"], [])
    assert (run.rows["n1"].result, run.rows["n1"].is_cordoned) == ("failed", True)


def test_no_node_starts_that_cannot_finish_and_the_next_window_resumes(six):
    run = Run(six, window=31 * 60)
    assert run.all(seconds=600) == [["n1"], ["n2"]]
    assert run.rows["n3"].note == "the window had 11 min 0 s left, and a node needs 12 min 0 s"
    assert not any(map(needs_attention, run.rows.values()))
    assert verdict(run.plan, list(run.rows.values())).endswith("2 done, 0 failed, 4 left for the next window.")
    assert Run(six, window=600).all() == []
    assert Run(six, window=3600).all(seconds=600) == [["n3"], ["n4"], ["n5"], ["n6"]]


def test_a_node_that_someone_else_cordoned_is_never_touched(fleet):
    fleet.kubectl_cordon("n1")
    run = Run(fleet)
    fleet.kubectl_cordon("n2")
    assert run.all() == [["n3"]]
    assert run.rows["n1"].note == run.rows["n2"].note == "it was cordoned by kubectl, not by a rollout"
    assert (fleet.cordoned, fleet.state("n1"), fleet.state("n2")) == (["n1", "n2"], None, None)


def test_a_cordon_that_an_admin_took_over_stays(fleet):
    run = Run(fleet)
    run.change(*run.begin())
    fleet.kubectl_cordon("n1", wanted=False)
    fleet.kubectl_cordon("n1")
    run.on("n1").check(fleet.look("n1"))
    assert (fleet.cordoned, fleet.state("n1").stage) == (["n1"], "done")


def test_nodes_that_are_down_are_skipped(fleet):
    fleet.nodes["n1"]["status"]["conditions"] = []
    run = Run(fleet, inventory=Inventory({name: name for name in fleet.nodes}, {}, {"n2"}))
    assert run.all() == [["n3"]]
    assert table(list(run.rows.values()))[-2:] == [
        "n1    skipped  -          it is not Ready",
        "n2    skipped  -          Ansible could not look at it",
    ]


def test_only_the_nodes_that_need_a_change_get_it_with_any_that_were_interrupted(fleet):
    first = Run(fleet, scope=Scope("runtime", list(fleet.nodes), {"n2", "n3"}))
    first.change(*first.begin())
    assert Run(fleet, scope=Scope("runtime", list(fleet.nodes), {"n3"})).all() == [["n2"], ["n3"]]


def test_a_node_left_cordoned_by_another_rollout_is_pointed_out(fleet):
    Run(fleet).all(failing={"n1"})
    row = Run(fleet, name="other", nodes=["n2"]).rows["n1"]
    assert (row.note, needs_attention(row)) == ("it belongs to the rollout driver", True)


def test_the_plan_names_each_pod_and_says_where_it_fits_without_writing(fleet):
    for name, node, mib in [
        ("a", "n1", 9000),
        ("b", "n1", 2000),
        ("c", "n2", 9000),
        ("d", "n3", 14000),
        ("e", "n1", 0),
    ]:
        fleet.add_pod(name, node, mib=mib)
    run = Run(fleet, nodes=["n1"])
    lines = [line.strip() for line in describe_plan(run.plan, run.census, with_pods=True)]
    assert lines[1:3] == ["Canary: n1", "n1: 3 pods to evict"]
    assert lines[3].startswith("team/a: FITS NOWHERE ELSE")
    assert lines[4:] == ["team/b: fits on n2", "team/e"]
    assert all("leases" in path for _, path in fleet.writes)


@pytest.mark.parametrize(
    ("text", "says"), [('{"version": 2}', "format version 2"), ("{", "cannot be read"), ("[]", "cannot be read")]
)
def test_state_that_cannot_be_read_stops_the_run(fleet, text, says):
    fleet.nodes["n2"]["metadata"]["annotations"][ANNOTATION] = text
    with pytest.raises(SiteError, match=f"node n2 .*{says}"):
        Run(fleet)


def test_state_of_format_1_opens(fleet):
    stored = {"version": 1, "name": "driver", "run": "1a2b", "stage": "done", "began": 5, "seconds": 100.0}
    fleet.nodes["n1"]["metadata"]["annotations"][ANNOTATION] = json.dumps(stored)
    run = Run(fleet, window=119)
    assert (run.plan.done, run.all()) == (["n1"], [])


def test_in_a_large_cluster_a_batch_reads_only_its_own_nodes_and_still_names_its_pods(clock, monkeypatch):
    fleet = Fleet(clock, 200)
    fleet.add_pod("busy", "n14", mib=1000)
    monkeypatch.setattr(planning, "_MOST_PODS", 0)
    run, items = Run(fleet, nodes=list(fleet.nodes)[:14]), fleet.items
    assert list(describe_plan(run.plan, run.census, with_pods=False))[-2] == "And so on, to batch 13."

    def only_a_few(path, **selectors):
        assert selectors or path not in ("/api/v1/nodes", "/api/v1/pods")
        return items(path, **selectors)

    monkeypatch.setattr(fleet, "items", only_a_few)
    assert len(run.all()) == 14
    assert ("  team/busy" in fleet.said, len(run.plan.watched) < 8) == (True, True)


def test_the_table_counts_a_crowd_of_untouched_nodes_and_hides_none_that_needs_attention(clock):
    run = Run(Fleet(clock, 40))
    run.all(failing={"n1"})
    lines = [" ".join(line.split()) for line in table(list(run.rows.values())[::-1])]
    assert (len(lines), lines[-1]) == (13, "29 more left - the canary, n1, failed")
    assert lines[-2].startswith("n1 failed")
