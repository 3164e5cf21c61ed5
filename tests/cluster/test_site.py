import json
import re
from collections import Counter

import pytest

from tests.support import lab

DEAD_CLUSTER = {
    "current-context": "dead",
    "contexts": [{"name": "dead", "context": {"cluster": "dead"}}],
    "clusters": [{"name": "dead", "cluster": {"server": "https://127.0.0.1:9"}}],
    "users": [],
}


@pytest.fixture
def unchanged(untouched):
    before = lab.footprint()
    yield
    assert lab.footprint() == before


def assert_stopped(result, *texts):
    assert result.status != 0
    assert result.changes == 0
    for text in texts:
        assert result.says(text), result.output


@pytest.mark.beside_overuse
def test_a_second_run_changes_nothing_and_makes_at_most_three_module_calls_on_each_node(installed):
    before = lab.footprint()
    result = lab.playbook("site", "-vvv")
    assert (result.status, result.changes) == (0, 0), result.output
    assert result.says("5 cards on 2 nodes")
    assert result.says("Changed: nothing")
    assert lab.footprint() == before
    calls = Counter(re.findall(r"^<(\S+)> SSH: EXEC .*python", result.output, flags=re.MULTILINE))
    assert [count <= 3 for count in calls.values()] == [True, True], result.output


@pytest.mark.beside_overuse
def test_the_record_leads_to_the_files_as_they_were(installed):
    record = json.loads(lab.get("configmap", "-n", "hami-system", "hami-site-record")["data"]["record.json"])
    files = [change for change in record["changes"] if "nvidia handler" in change.get("added", "")]
    assert (record["version"], sorted(change["node"] for change in files)) == (1, list(lab.WORKERS))
    for change in files:
        backup, current = (lab.ssh(change["node"], f"cat {change[key]}") for key in ("backup", "path"))
        assert ("nvidia" in backup, "restrict_oom_score_adj" in backup, change["added"] in current) == (
            False,
            True,
            True,
        )


@pytest.mark.extended
def test_a_lost_object_comes_back_and_changed_values_reach_the_nodes(installed):
    lab.kubectl("delete", "mutatingwebhookconfiguration", "hami-webhook")
    assert lab.playbook("site", "--check").says("it has lost MutatingWebhookConfiguration hami-webhook")
    for slots, variables in (("8", {"hami_values": {"devicePlugin": {"deviceSplitCount": 4}}}), ("20", {})):
        result = lab.playbook("site", **variables)
        assert result.status == 0, result.output
        assert lab.get("node", "worker-1")["status"]["allocatable"]["nvidia.com/gpu"] == slots


@pytest.mark.beside_overuse
def test_a_kubeconfig_alone_serves_configured_nodes(installed):
    registry, base = lab.run("printenv", "HAMI_LAB_REGISTRY", "HAMI_LAB_BASE_IMAGE").output.split()
    images = {
        "hami_image_registry": registry,
        "hami_image_base": base,
        "hami_kube_scheduler_image": f"{registry}/kube-scheduler",
    }
    result = lab.playbook("site", "--inventory=localhost,", **images)
    assert (result.status, result.changes, result.says("Test PASSED")) == (0, 0, True), result.output


@pytest.mark.parametrize(
    ("variables", "step"), [({}, "build and push"), ({"hami_image_registry": ""}, "load it onto worker-1, worker-2")]
)
def test_check_mode_prints_the_plan(unchanged, variables, step):
    result = lab.playbook("site", "--check", "--diff", **variables)
    assert result.status == 0, result.output
    for text in (
        step,
        "the nvidia handler and CDI and restart it on worker-1",
        "the nvidia handler and restart it on worker-2",
        '+ BinaryName = "/usr/bin/nvidia',
        "+ deviceListStrategy: cdi-cri",
    ):
        assert result.says(text), result.output


@pytest.mark.parametrize(
    ("arguments", "texts"),
    [
        (["-e", "hami_namspace=gpu"], ["hami_namspace is not a variable", "Did you mean hami_namespace?"]),
        (["-e", '{"hami_values": {"devicePlugin": {"splitCount": 2}}}'], ["splitCount", "Correct hami_values"]),
        (["-e", "hami_kubeconfig=/absent"], ["/absent cannot be used", "Set hami_kubeconfig"]),
        (["-e", "hami_image_base=absent.invalid/base:1"], ["buildah build failed", "No node was changed"]),
        (["--limit=worker-1"], ["without --limit"]),
    ],
)
def test_bad_input_stops_the_run(unchanged, arguments, texts):
    assert_stopped(lab.playbook("site", *arguments), *texts)


def test_an_unreachable_cluster_stops_the_run(unchanged, tmp_path):
    (tmp_path / "kubeconfig").write_text(json.dumps(DEAD_CLUSTER))
    result = lab.playbook("site", hami_kubeconfig=str(tmp_path / "kubeconfig"))
    assert_stopped(result, "https://127.0.0.1:9 cannot be reached", "Connection refused", "set hami_kubeconfig")


def test_a_node_without_a_driver_stops_the_run(unchanged):
    lab.ssh("worker-2", "mkdir /root/driver && mv /usr/lib/*-linux-gnu/libnvidia-ml.so* /root/driver")
    try:
        result = lab.playbook("site")
    finally:
        lab.ssh("worker-2", "mv /root/driver/* /usr/lib/$(uname -m)-linux-gnu/ && rmdir /root/driver")
    assert_stopped(result, "worker-2: no working NVIDIA driver", "Install the driver")
