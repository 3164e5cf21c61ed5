"""Driving the lab as a user would."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lab.enter import environment
from lab.layout import STATE
from lab.record import running_hub

CHECKOUT = Path(__file__).resolve().parents[2]
# Both go with the lab. The second names the test run that installed on it.
SPOILED, INSTALLED = STATE / "spoiled", STATE / "installed"
WORKERS = ("worker-1", "worker-2")


class CommandFailed(AssertionError):
    pass


@dataclass
class Result:
    status: int
    output: str

    @property
    def changes(self):
        return sum(map(int, re.findall(r"changed=(\d+)", self.output)))

    def says(self, text):
        """Ansible folds long messages."""
        return text in " ".join(self.output.split())


def _way_in(program):
    """Some 2,000 brief calls need only the lab's network. lab/run and Go's collector would double their cost."""
    if program in ("kubectl", "ssh") and (hub := running_hub()):
        return ["nsenter", f"--net=/proc/{hub}/ns/net"], environment() | {"GOGC": "off", "GOMAXPROCS": "1"}
    return [sys.executable, "-S", CHECKOUT / "lab/run"], None


def attempt(*command, stdin="", cwd=CHECKOUT):
    prefix, variables = _way_in(command[0])
    done = subprocess.run(
        [*prefix, *map(str, command)],
        env=variables,
        input=stdin,
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
    return Result(done.returncode, done.stdout)


def run(*command, **options):
    result = attempt(*command, **options)
    if result.status:
        raise CommandFailed(result.output)
    return result


def playbook(name, *arguments, **variables):
    return attempt("ansible-playbook", f"hami.gpu.{name}", *arguments, "-e", json.dumps(variables))


def kubectl(*arguments, **options):
    return run("kubectl", *arguments, **options).output


def get(*arguments):
    return json.loads(kubectl("get", *arguments, "-o", "json"))


def ssh(node, script):
    return run("ssh", node, script).output


def kill(pod):
    """SIGKILL for each container, so that no Lease is released and no request is finished."""
    for status in pod["status"]["containerStatuses"]:
        task = status["containerID"].rpartition("/")[2]
        ssh(pod["spec"]["nodeName"], f"ctr -n k8s.io tasks kill -s KILL {task}")


def molecule(scenario):
    """Runs molecule/SCENARIO on the lab as it is."""
    return run("env", "MOLECULE_GLOB=molecule/*/molecule.yml", "molecule", "test", "--scenario-name", scenario)


def eventually(look, seconds=120):
    """A command that fails means "not yet": the API server or the node may be restarting."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if found := look():
                return found
            reason = "it never came true"
        except CommandFailed as failure:
            reason = str(failure)
        if time.monotonic() > deadline:
            raise AssertionError(f"after {seconds} s: {reason}\n{_troubles()}")
        time.sleep(0.2)


def settles(check, seconds):
    """For assertions about something that is briefly wrong while it catches up."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(AssertionError):
            return check()
        time.sleep(0.5)
    return check()


def _troubles():
    pods = attempt("kubectl", "get", "pods", "-A", "-o", "wide").output
    warnings = attempt("kubectl", "events", "-A", "--types=Warning").output.splitlines()[-15:]
    return "\n".join([pods, *(" ".join(line.split()) for line in warnings)])


def start_fresh():
    subprocess.run([CHECKOUT / "lab/up", "--fresh"], check=True)


def spoil():
    """No later test will trust this lab."""
    if STATE.exists():
        SPOILED.touch()


def ensure_untouched():
    if SPOILED.exists() or not is_untouched():
        start_fresh()


def ensure_installed():
    if SPOILED.exists() or attempt("true").status:
        start_fresh()
    if not INSTALLED.exists() or INSTALLED.read_text() != str(os.getpid()):
        run("ansible-playbook", "playbooks/site.yml")
        INSTALLED.write_text(str(os.getpid()))


def is_untouched():
    listing = attempt("kubectl", "get", "namespaces", "-o", "name")
    return listing.status == 0 and "hami-system" not in listing.output


def footprint():
    """Everything that `site` may change."""
    files = "find /etc/containerd /var/lib/hami /usr/local/vgpu/shims -type f -exec sha256sum {} + 2>&1 | sort"
    daemon = "systemctl show containerd -p MainPID"
    kinds = "runtimeclasses,mutatingwebhookconfigurations,clusterrolebindings,secrets,configmaps,daemonsets"
    objects = get(kinds, "-n", "hami-system")["items"]
    return {
        "nodes": [ssh(node, f"{files}; {daemon}") for node in WORKERS],
        "is_untouched": is_untouched(),
        "labels": [node["metadata"]["labels"] for node in get("nodes")["items"]],
        "objects": [
            (item["metadata"]["name"], item["metadata"].get("generation") or item["metadata"]["resourceVersion"])
            for item in objects
        ],
        "images": run("sh", "-c", "crane --insecure catalog $HAMI_LAB_REGISTRY").output,
    }


class Tenant:
    """A namespace of one test's own."""

    def __init__(self, name):
        self.name = name

    def attempt(self, *arguments, **options):
        return attempt("kubectl", "-n", self.name, *arguments, **options)

    def kubectl(self, *arguments, **options):
        return kubectl("-n", self.name, *arguments, **options)

    def create(self, *pods):
        return self.attempt("create", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": pods}))

    def pods(self, phase=None):
        pods = get("-n", self.name, "pods")["items"]
        return {pod["metadata"]["name"]: pod for pod in pods if phase in (None, pod["status"]["phase"])}

    def wait_for(self, count, phase="Running", seconds=120):
        return eventually(lambda: (pods := self.pods(phase)) and len(pods) >= count and pods, seconds)

    def remove(self):
        """`kubectl delete --all` would wait for five pods a second."""
        self.kubectl("delete", "deployments", "--all")
        eventually(lambda: kubectl("delete", "--raw", f"/api/v1/namespaces/{self.name}/pods") and not self.pods())
        kubectl("delete", "namespace", self.name, "--wait=false")

    def execute(self, pod, *command):
        return self.kubectl("exec", "--quiet", pod, "--", *command).strip()


def manifest(name, *containers, annotations=None, **spec):
    sleeping = [{"command": ["sleep", "infinity"], **container} for container in containers]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "annotations": annotations or {}},
        "spec": {"containers": sleeping, "restartPolicy": "Never", "terminationGracePeriodSeconds": 0, **spec},
    }
