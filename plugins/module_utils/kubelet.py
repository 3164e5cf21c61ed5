"""Where the node's kubelet keeps its state and finds its runtime, also when it is built into another program."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import Template

from .processes import NodeError, Process, find_process, option_in

_DEFAULT_SOCKET = "/run/containerd/containerd.sock"
_DEFAULT_ROOT = "/var/lib/kubelet"


@dataclass(frozen=True)
class Kubelet:
    socket: str
    root: str


def find_kubelet() -> Kubelet:
    if process := find_process("kubelet"):
        return _from_options(process.option)
    if process := find_process("kubelite"):
        return _of_microk8s(process)
    if process := find_process("k3s-server", "k3s-agent"):
        return _of_k3s(process)
    raise NodeError("no kubelet process is running")


def _from_options(option: Callable[[str], str]) -> Kubelet:
    files = [Path(option("--config"))] if option("--config") else []
    if folder := option("--config-dir"):
        files += sorted(Path(folder).rglob("*.conf"))
    endpoint = option("--container-runtime-endpoint") or _setting(files, "containerRuntimeEndpoint")
    return Kubelet(endpoint.removeprefix("unix://") or _DEFAULT_SOCKET, option("--root-dir") or _DEFAULT_ROOT)


def _of_microk8s(kubelite: Process) -> Kubelet:
    text = Template(Path(kubelite.option("--kubelet-args-file")).read_text()).safe_substitute(kubelite.environment)
    return _from_options(partial(option_in, "\0".join(["", *shlex.split(text, comments=True)])))


def _of_k3s(k3s: Process) -> Kubelet:
    """k3s hides its arguments. It runs from DATA/data/HASH/bin, and notes its runtime's endpoint for crictl."""
    endpoint = _setting([k3s.program.parents[3] / "agent/etc/crictl.yaml"], "runtime-endpoint")
    return Kubelet(endpoint.removeprefix("unix://"), _DEFAULT_ROOT)


def _setting(files: Iterable[Path], key: str) -> str:
    """The last value of a key in YAML or JSON files."""
    pattern = re.compile(rf"""(?:^|[{{,])[ \t"]*{key}"?:[ "']*([^\s"',}}]*)""", re.MULTILINE)
    values = [value for path in files for value in pattern.findall(path.read_text()) if value]
    return values[-1] if values else ""
