import pytest

from tests.support import lab

SCHEDULER = ("-n", "hami-system", "-l", "app.kubernetes.io/component=hami-scheduler")


def scheduler_is_spread():
    """Drains gather its replicas on one node, and other tests expect them apart."""
    lab.kubectl("rollout", "status", "-n", "hami-system", "deployment/hami-scheduler", "--timeout=60s")
    nodes = [pod["spec"].get("nodeName") for pod in lab.get("pods", *SCHEDULER)["items"]]
    if len(set(nodes)) == 1:
        lab.kubectl("delete", "pods", "-n", "hami-system", "-l", "hami.io/scheduler-role=follower")
    return sorted(nodes) == list(lab.WORKERS)


@pytest.mark.parametrize("scenario", ["blocked", "reboot", "window", "killed"])
def test_scenario(installed, scenario):
    lab.molecule(f"rollout_{scenario}")
    lab.eventually(scheduler_is_spread)
