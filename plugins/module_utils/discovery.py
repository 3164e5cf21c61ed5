"""The runtime that the kubelet really uses, which need not be the one on PATH."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path

from . import containerd, crio
from .containerd import Containerd, K0s, Rancher
from .cri import containerd_config, listening_pid
from .kubelet import find_kubelet
from .processes import NodeError, Process, version_of
from .runtime import K0S, K3S, MICROK8S, RKE2, Runtime

K0S_MARK = b"# k0s_managed=true"
_RANCHER_SETTINGS = Path("/etc/rancher")


def find_runtime() -> Runtime:
    return runtime_at(find_kubelet().socket)


def containerd_version() -> str:
    """A node that is still being set up has no kubelet to say which containerd counts."""
    try:
        socket = find_kubelet().socket
    except NodeError:
        if not shutil.which("containerd"):
            raise NodeError("no kubelet runs and containerd is not on PATH. Set containerd_version") from None
        return version_of("containerd")
    return version_of(runtime_at(socket).binary)


def runtime_at(socket: str) -> Runtime:
    try:
        daemon = Process(listening_pid(socket))
        if daemon.program.name == "crio":
            return _crio(socket, daemon)
        if daemon.program.name in ("containerd", "k3s"):  # k3s is many programs in one file.
            return _containerd(socket, daemon)
    except OSError as error:
        raise NodeError(f"the kubelet's runtime at {socket} does not answer: {error}") from error
    raise NodeError(f"the kubelet's runtime at {socket} is {daemon.program.name}, neither containerd nor CRI-O")


def _own_service(daemon: Process) -> str:
    """Restarting a service that only started the daemon, such as Docker, would restart much else."""
    return daemon.service if daemon.parent.pid == 1 else ""


def _crio(socket: str, daemon: Process) -> Runtime:
    environment = daemon.environment
    config = daemon.option("--config", "-c") or environment.get("CONTAINER_CONFIG") or crio.DEFAULT_CONFIG
    folder = daemon.option("--config-dir", "-d") or environment.get("CONTAINER_CONFIG_DIR") or crio.DEFAULT_FOLDER
    return crio.Crio(socket, str(daemon.program), config, _own_service(daemon), str(Path(folder, crio.DROP_IN)))


def _containerd(socket: str, daemon: Process) -> Runtime:
    binary, service = str(daemon.program.with_name("containerd")), daemon.service
    config = daemon.option("--config", "-c") or containerd.DEFAULT_CONFIG
    if service.startswith(("k3s", "rke2")):
        distribution = K3S if service.startswith("k3s") else RKE2
        # Its arguments may be hidden, but its root is DATA/agent/containerd.
        agent = Path(containerd_config(socket)["containerdRootDir"]).parent
        settings = _RANCHER_SETTINGS / distribution.lower() / "config.yaml.d/99-hami-gpu.yaml"
        is_server = (agent.parent / "server/tls").exists()
        config = str(agent / "etc/containerd/config.toml")
        return Rancher(socket, binary, config, service, str(settings), distribution, is_server)
    if service.startswith("k0s"):
        ctr = (str(daemon.parent.program), "ctr")
        own = Containerd(socket, binary, config, service, "", K0S, service.startswith("k0scontroller"), ctr)
        if not Path(config).read_bytes().startswith(K0S_MARK):
            return own
        return K0s(**vars(replace(own, drop_in=str(Path(config).with_name("containerd.d") / "99-hami-gpu.toml"))))
    if service.startswith("snap.microk8s"):
        # Its placeholders are inside strings, so containerd reads it as it does the result.
        template = Path(config).with_name("containerd-template.toml")
        # Each revision of the snap has a copy of the folder, and `current` is the one in use.
        current = template.parents[2] / "current/args" / template.name
        return Containerd(socket, binary, str(current), service, "", MICROK8S)
    return Containerd(socket, binary, config, _own_service(daemon))
