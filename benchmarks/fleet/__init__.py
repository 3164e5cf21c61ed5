"""The controller's CPU time for `site` and `smoke` as a cluster grows, against an API server in memory.

No host is reached: the inventory holds what looking at each would find, and the playbook starts after that step.
"""

import argparse
import base64
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hami.model.objects import Object
from lab import conda
from lab.errors import LabError
from lab.layout import KUBERNETES_VERSION

from .. import REPOSITORY
from ..rows import Row

SIZES = (20, 200, 2000)
_PLAN = "--start-at-task=Check the site and plan the changes"
_SHOW_VALUES = {"debug": {"msg": "values={{ __hami_preflight.plan.release['values'] | to_json | b64encode }}"}}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fleet-nodes", action="append", type=int, metavar="N", help=f"default: {SIZES}")


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    earlier: dict[str, float] = {}
    for size in sorted(arguments.fleet_nodes or SIZES):
        with tempfile.TemporaryDirectory() as scratch:
            for name, seconds in _measure(size, Path(scratch)):
                limit = earlier[name] * size if name in earlier else None
                target, is_met = (f"<= {limit:,.1f}", seconds <= limit) if limit else ("none", None)
                yield Row(f"{name}, {size:,} nodes, controller CPU s", seconds, None, target, is_met)
                earlier[name] = seconds / size


def _measure(size: int, folder: Path) -> Iterator[tuple[str, float]]:
    from .cluster import Fleet, served  # Here, so that the other suites do not load Ansible.

    fleet = Fleet(size)
    inventory, planning = folder / "inventory.json", folder / "plan.yml"
    planning.write_text(json.dumps([{"hosts": "localhost", "roles": ["hami.gpu.preflight"], "tasks": [_SHOW_VALUES]}]))
    with served(fleet) as kubeconfig:
        (folder / "kubeconfig").write_text(kubeconfig)
        variables = {"hami_kubeconfig": str(folder / "kubeconfig"), "hami_image": "registry.example.com/hami-gpu:1"}
        hosts = {node["metadata"]["name"]: _host(node["metadata"]["name"]) for node in fleet.nodes}
        inventory.write_text(json.dumps({"all": {"vars": variables}, "gpu_nodes": {"hosts": hosts}}))
        seconds, output = _play(inventory, str(planning))
        yield "plan of a first install", seconds
        fleet.install(json.loads(base64.b64decode(output.partition("values=")[2].split()[0])))
        yield "converged site after the look at each host", _play(inventory, "hami.gpu.site", _PLAN)[0]
        yield "smoke", _play(inventory, "hami.gpu.smoke")[0]


def _host(name: str) -> Object:
    binary = "/usr/bin/nvidia-container-runtime"
    found = {"boot_id": name, "hostname": name, "nvidia_runtime": binary, "handlers": {"nvidia": binary}}
    return {"__hami_node": {"snapshot": found}}


def _play(inventory: Path, *arguments: str) -> tuple[float, str]:
    """Its CPU seconds and its output."""
    command = [str(Path(sys.executable).with_name("ansible-playbook")), "-i", str(inventory), *arguments]
    path = os.pathsep.join([str(conda.programs(KUBERNETES_VERSION)), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "ANSIBLE_GATHERING": "explicit"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=REPOSITORY, env=environment, input="", capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise LabError(f"{arguments[0]} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout
