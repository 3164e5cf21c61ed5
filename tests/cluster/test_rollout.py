import pytest

from tests.support import lab
from tests.support.extended import mostly_extended

SCHEDULER = ("-n", "hami-system", "-l", "app.kubernetes.io/component=hami-scheduler")


def scheduler_is_spread():
    nodes = [pod["spec"].get("nodeName", "") for pod in lab.get("pods", *SCHEDULER)["items"]]
    return sorted(nodes) == list(lab.WORKERS)


@pytest.mark.parametrize("scenario", mostly_extended(["blocked", "reboot", "window", "killed"], "reboot"))
def test_scenario(installed, scenario):
    lab.molecule(f"rollout_{scenario}")
    lab.eventually(scheduler_is_spread)


def roll_the_runtime_back_and_then_out():
    def config():
        return lab.ssh("worker-1", "find /etc/containerd -type f -exec sha256sum {} + | sort")

    def node():
        return lab.get("node", "worker-1")

    before, only = config(), {"hami_rollout_nodes": ["worker-1"]}
    lab.ssh("worker-1", "systemctl disable nvidia-simulator")  # The driver will not come back from the reboot.
    failed = lab.playbook("rollout", hami_rollout_reboot="always", hami_timeout=2, **only)
    assert failed.status and failed.says("worker-1 failed - STILL CORDONED. The driver does not work"), failed.output
    assert "It was rolled back" in node()["metadata"]["annotations"]["hami.io/rollout"], failed.output
    assert (config(), node()["spec"].get("unschedulable")) == (before, True)

    boot_id = lab.ssh("worker-1", "systemctl -q enable --now nvidia-simulator; cat /proc/sys/kernel/random/boot_id")
    lab.eventually(lambda: node()["status"]["nodeInfo"]["bootID"] == boot_id.strip())
    lab.kubectl("wait", "node/worker-1", "--for=condition=Ready", "--timeout=120s")
    mended = lab.playbook("rollout", **only)
    assert (mended.status, mended.says("1 done, 0 failed")) == (0, True), mended.output
    assert "nvidia-container-runtime" in lab.ssh("worker-1", "containerd config dump")
    assert "unschedulable" not in node()["spec"]


@pytest.mark.extended
def test_before_any_installation_a_runtime_change_and_an_npu_approval(fresh):
    """Together, since each would cost a fresh lab."""
    roll_the_runtime_back_and_then_out()
    lab.molecule("rollout_npu")
