"""The CDI spec that names this node's cards, under HAMi's vendor and file name."""

import asyncio
import json
import logging
import subprocess
from contextlib import suppress
from typing import Any

from .settings import Settings

log = logging.getLogger(__name__)

VENDOR = "k8s.device-plugin.nvidia.com"
KIND = f"{VENDOR}/gpu"
# The newest that containerd 1.7.2 reads. A runtime rejects a whole file for one field that it does not know.
_VERSION = "0.5.0"
_EDITS = ("env", "deviceNodes", "hooks", "mounts")
_TOOL_SECONDS = 120
_CHECK_SECONDS = 2
_LONGEST_PAUSE_SECONDS = 30


class CdiError(Exception):
    pass


class CdiSpec:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._path = settings.cdi_directory / f"{VENDOR}-gpu.json"
        self._written_for: object = None

    @property
    def exists(self) -> bool:
        return self._path.exists()

    def refresh(self) -> None:
        """Writes the spec unless it is there and the device nodes are the ones that it was written for."""
        nodes = set()
        for path in self._settings.on_host(self._settings.device_root / "dev").glob("nvidia*"):
            with suppress(OSError):
                nodes.add((path.name, path.stat().st_rdev))
        if self._path.exists() and nodes == self._written_for:
            return
        # Runtimes miss a file moved in from another directory, and load any that ends in .json.
        partial = self._path.with_suffix(".partial")
        partial.write_text(json.dumps(for_every_runtime(self._generate())))
        partial.replace(self._path)
        self._written_for = nodes
        log.info("wrote the CDI spec %s", self._path.name)

    async def run(self) -> None:
        pause = _CHECK_SECONDS
        while True:
            await asyncio.sleep(pause)
            try:
                await asyncio.to_thread(self.refresh)
                pause = _CHECK_SECONDS
            except CdiError as error:
                log.warning("%s", error)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _generate(self) -> dict[str, Any]:
        """In the node's root, because the tool may be a shell wrapper and the spec must hold the node's paths."""
        values = self._settings.values
        options = {
            "format": "json",
            "driver-root": values.nvidia_driver_root,
            "dev-root": self._settings.device_root,
            "vendor": VENDOR,
            "class": "gpu",
            "device-name-strategy": "uuid",
            "nvidia-ctk-path": values.nvidia_hook_path,  # The hook path's older name, which every version takes.
        }
        tool = [values.nvidia_hook_path, "cdi", "generate", *(f"--{name}={value}" for name, value in options.items())]
        # It prints by way of a temporary file, and only the mounts beneath the node's root are writable to us.
        environment = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "TMPDIR": "/dev/shm"}
        try:
            command = ["chroot", str(self._settings.host), *tool]
            done = subprocess.run(command, env=environment, capture_output=True, timeout=_TOOL_SECONDS, check=True)
            return dict(json.loads(done.stdout))
        except (subprocess.SubprocessError, ValueError) as error:
            said = (getattr(error, "stderr", None) or str(error).encode()).decode(errors="replace").strip()[-500:]
            raise CdiError(
                f"{values.nvidia_hook_path} cdi generate failed on the node: {said}; "
                "check devicePlugin.nvidiaHookPath and nvidiaDriverRoot"
            ) from error


def for_every_runtime(spec: dict[str, Any]) -> dict[str, Any]:
    def edits_of(holder: dict[str, Any]) -> dict[str, Any]:
        return {kind: edits for kind, edits in holder.get("containerEdits", {}).items() if kind in _EDITS}

    # No pod should be able to name every card at once.
    devices = [
        {"name": one["name"], "containerEdits": edits_of(one)} for one in spec["devices"] if one["name"] != "all"
    ]
    return {"cdiVersion": _VERSION, "kind": spec["kind"], "devices": devices, "containerEdits": edits_of(spec)}
