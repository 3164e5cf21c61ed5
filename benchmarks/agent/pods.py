"""Filling the worker with pods, and emptying it again."""

import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import NamedTemporaryFile
from typing import Any

from lab.commands import retry
from lab.errors import LabError

from ..lab_session import LAB_RUN
from .node import TENANTS, WORKER, kubectl, on_worker

NAMESPACE = "agent-benchmark"
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
SLICE = {"nvidia.com/gpu": 1, "nvidia.com/gpumem": 4000, "nvidia.com/gpucores": 10}
PATIENCE_SECONDS = 300


def manifest(number: int, command: Sequence[str], with_gpu: bool) -> dict[str, Any]:
    limits = SLICE if with_gpu else {}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": f"tenant-{number}", "namespace": NAMESPACE},
        "spec": {
            "nodeSelector": {"kubernetes.io/hostname": WORKER.name},
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 0,
            "containers": [
                {"name": "main", "image": "python:3.13-slim", "command": command, "resources": {"limits": limits}}
            ],
        },
    }


@contextmanager
def namespace() -> Iterator[None]:
    kubectl("create", "namespace", NAMESPACE)
    try:
        kubectl("wait", "-n", NAMESPACE, "--for=create", "serviceaccount/default")
        yield
    finally:
        kubectl("delete", "namespace", NAMESPACE)


@contextmanager
def running_pods(command: Sequence[str], *, with_gpu: bool) -> Iterator[float]:
    """Gives the seconds from asking for the pods until the API server says that all are running."""
    pods = [manifest(number, command, with_gpu) for number in range(TENANTS)]
    retry(_check_empty, goal="the worker to remove the earlier pods", seconds=PATIENCE_SECONDS)
    try:
        with NamedTemporaryFile("w") as file:
            json.dump({"apiVersion": "v1", "kind": "List", "items": pods}, file)
            file.flush()
            began = time.monotonic()
            kubectl("create", "-f", file.name)
        _wait_until_running()
        yield time.monotonic() - began
    finally:
        kubectl("delete", "--raw", PODS)


def _wait_until_running() -> None:
    watch = [str(LAB_RUN), "kubectl", "get", "--raw", f"{PODS}?watch=1&timeoutSeconds={PATIENCE_SECONDS}"]
    running = set()
    with subprocess.Popen(watch, stdout=subprocess.PIPE) as watcher, ExitStack() as cleanup:
        cleanup.callback(watcher.terminate)
        for line in watcher.stdout or ():
            pod = json.loads(line)["object"]
            name, status = pod["metadata"]["name"], pod["status"]
            if status["phase"] in ("Failed", "Succeeded"):
                raise LabError(f"pod {name} ended: {json.dumps(status)}")
            if status["phase"] == "Running":
                running.add(name)
            if len(running) == TENANTS:
                return
    raise LabError(f"only {len(running)} of {TENANTS} pods were running after {PATIENCE_SECONDS} s")


def _check_empty() -> None:
    """A pod's log folder goes last, in the kubelet's clean-up of each minute, which must not fall in a burst."""
    on_worker(f"for second in $(seq 30); do ls /var/log/pods | grep -q ^{NAMESPACE}_ || exit 0; sleep 1; done; exit 1")
