"""The containerd that the kubelet really uses, which need not be the one on PATH."""

from __future__ import annotations

import glob
import re
from dataclasses import dataclass
from pathlib import Path

from .cri import listening_pid, running_handlers
from .processes import NodeError, find_pid, option_of, run, service_of

DEFAULT_SOCKET = "/run/containerd/containerd.sock"
DEFAULT_CONFIG = "/etc/containerd/config.toml"
_PIN_LABEL = "io.cri-containerd.pinned"


@dataclass(frozen=True)
class Containerd:
    socket: str
    binary: str
    config: str
    service: str

    def version(self) -> str:
        match = re.search(r"\d+\.\d+\.\d+", run(self.binary, "--version"))
        if not match:
            raise NodeError(f"{self.binary} --version names no version")
        return match[0]

    def dump(self) -> str:
        """The configuration that a restart would load."""
        return run(self.binary, "--config", self.config, "config", "dump")

    def config_files(self, dump: str) -> list[Path]:
        imports = re.search(r"^imports = \[(.*?)\]$", dump, re.MULTILINE | re.DOTALL)
        patterns = [self.config, *re.findall(r"""["']([^"']+)["']""", imports[1] if imports else "")]
        folder = Path(self.config).parent
        return sorted({Path(path) for pattern in patterns for path in glob.glob(str(folder / pattern))})  # noqa: PTH207

    def pinned_images(self, prefix: str) -> list[str]:
        pinned = self._ctr("images", "list", "--quiet", f'labels."{_PIN_LABEL}"==pinned').split()
        return [image for image in pinned if image.startswith(prefix)]

    def import_and_pin(self, archive: str, reference: str) -> None:
        """Earlier tags lose their pin, so the kubelet removes them once unused and short of space."""
        earlier = set(self.pinned_images(reference.rpartition(":")[0] + ":")) - {reference}
        self._ctr("images", "import", archive)
        self._ctr("images", "label", reference, f"{_PIN_LABEL}=pinned")
        for image in earlier:
            self._ctr("images", "label", image, f"{_PIN_LABEL}=")

    def _ctr(self, *arguments: str) -> str:
        ctr = str(Path(self.binary).with_name("ctr"))
        return run(ctr, "--address", self.socket, "--namespace", "k8s.io", *arguments, timeout=600)


def kubelet_pid() -> int:
    pid = find_pid("kubelet")
    if pid is None:
        raise NodeError("no kubelet process is running")
    return pid


def find_containerd() -> Containerd:
    socket = _runtime_socket(kubelet_pid())
    try:
        running_handlers(socket)
        pid = listening_pid(socket)
    except OSError as error:
        raise NodeError(f"the kubelet's runtime at {socket} is not a running containerd: {error}") from error
    # The link says so when a package upgrade has replaced the file.
    binary = str(Path(f"/proc/{pid}/exe").readlink()).removesuffix(" (deleted)")
    return Containerd(socket, binary, option_of(pid, "--config", "-c") or DEFAULT_CONFIG, service_of(pid))


def _runtime_socket(kubelet: int) -> str:
    endpoint = option_of(kubelet, "--container-runtime-endpoint")
    if not endpoint and (config := option_of(kubelet, "--config")):
        match = re.search(r"""^[\s"]*containerRuntimeEndpoint"?:[ "']*([^\s"',]*)""", Path(config).read_text(), re.M)
        endpoint = match[1] if match else ""
    return endpoint.removeprefix("unix://") or DEFAULT_SOCKET
