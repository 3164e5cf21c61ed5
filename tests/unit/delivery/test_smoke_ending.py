"""A smoke pod is judged and removed once its containers have ended, before the kubelet sets its phase."""

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.npu.smoke import NpuSmoke
from ansible_collections.hami.gpu.plugins.plugin_utils.site.smoke import run_smoke
from hami.model.nodes import GpuNode
from tests.support.released_cluster import HOME, SETTINGS, ReleasedCluster


class EndingCluster(ReleasedCluster):
    def __init__(self, phase, exit_codes):
        super().__init__(1)
        self.phase, self.exit_codes, self.forced = phase, exit_codes, []

    def on_post(self, path, body, options):
        job = super().on_post(path, body, options)
        status = self.smoke_pods[0]["status"]
        passed = status["containerStatuses"][0]["state"]["terminated"]
        states = [
            {"running": {}} if code is None else {"terminated": {**passed, "exitCode": code}}
            for code in self.exit_codes
        ]
        status.update(phase=self.phase, containerStatuses=[{"name": "smoke", "state": state} for state in states])
        return job

    def on_delete(self, path, body, options):
        if options.get("grace_period_seconds") == 0:
            self.forced.append(path)


@pytest.mark.parametrize(
    ("phase", "exit_codes", "fault", "is_forced"),
    [
        ("Pending", [0], "", True),
        ("Running", [0], "", True),
        ("Running", [1], "the pod is Failed", True),
        ("Succeeded", [0], "", False),
        ("Failed", [0], "the pod is Failed", False),
        ("Running", [None], "the pod is Running", False),
        ("Running", [0, None], "the pod is Running", False),
        ("Pending", [], "the pod is Pending", False),
    ],
)
def test_only_a_pod_in_which_nothing_runs_is_judged_early_and_forced_out(clock, phase, exit_codes, fault, is_forced):
    cluster = EndingCluster(phase, exit_codes)
    (outcome,) = run_smoke(cluster, SETTINGS)
    assert (outcome.status, outcome.explanation[:1]) == (("failed", [f"n0: {fault}"]) if fault else ("passed", []))
    assert cluster.forced == [f"{HOME}/pods/n0"] * is_forced


@pytest.mark.parametrize(("exit_code", "faults"), [(0, []), (1, ["the pod that runs npu-smi is Failed"])])
def test_an_ascend_pod_is_judged_alike(exit_code, faults):
    smoke = NpuSmoke(SETTINGS, {}, "image", "huawei.com/Ascend910", has_runtime_class=False)
    status = {"phase": "Pending", "containerStatuses": [{"state": {"terminated": {"exitCode": exit_code}}}]}
    assert list(smoke.faults({"status": status}, GpuNode("n0"), [])) == faults
