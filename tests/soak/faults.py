"""Who is killed, and when."""

from functools import partial

from tests.support import lab

_PODS_PER_ROUND = 450


def schedule(random, pod_count):
    """Rounds that each kill every part once: after how many pods, how many seconds later, the victim, and how."""
    kills = []
    for _ in range(max(1, round(pod_count / _PODS_PER_ROUND))):
        worker = partial(random.choice, lab.WORKERS)
        victims = [
            ("the API server", partial(_kill_pod, "kube-system", "component=kube-apiserver")),
            ("the leading scheduler", partial(_kill_pod, "hami-system", "hami.io/scheduler-role=leader")),
            (f"the agent on {(node := worker())}", partial(_kill_agent, node)),
            *(
                (f"{unit} on {(node := worker())}", partial(_kill_unit, node, unit))
                for unit in ("kubelet", "containerd")
            ),
        ]
        kills += [(random.randrange(pod_count), random.uniform(0, 2), *victim) for victim in victims]
    return sorted(kills, key=lambda kill: kill[:2])


def _kill_agent(node):
    _kill_pod("hami-system", "app.kubernetes.io/component=hami-device-plugin", f"--field-selector=spec.nodeName={node}")


def _kill_pod(namespace, label, *selectors):
    """One that is still down from its last kill is waited for."""

    def attempt():
        for pod in lab.get("pods", "-n", namespace, "-l", label, *selectors)["items"]:
            if all("running" in status["state"] for status in pod["status"]["containerStatuses"]):
                lab.kill(pod)
                return True
        return False

    lab.eventually(attempt)


def _kill_unit(node, unit):
    lab.eventually(lambda: not lab.attempt("ssh", node, f"systemctl kill --kill-whom=main -s KILL {unit}").status)
