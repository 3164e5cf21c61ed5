"""The directory on the node that each GPU container gets: the shim and its limits."""

import hashlib
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..model.escapes import Escape
from ..model.grants import Slice
from ..model.pods import Pod
from ..model.vocabulary import MIB
from .control.files import CardLimit, write_slice

IN_CONTAINER = Path("/usr/local/vgpu")
SHIM = "libvgpu.so"


def are_our_mounts(host_paths: Iterable[str]) -> bool:
    """HAMi names a container's directory as we do, but mounts no region from it."""
    return any(Path(path).name == "region" for path in host_paths)


class SliceDirectories:
    """`root` has the same path on the node and in the agent."""

    def __init__(self, root: Path, shim: Path, core_policy: str) -> None:
        self._containers = root / "containers"
        self._shim = shim
        self._installed_shim = root / "shims" / f"{hashlib.sha256(shim.read_bytes()).hexdigest()[:16]}.so"
        self._core_policy = core_policy
        self._unclaimed: set[Path] = set()
        self._installed_shim.parent.mkdir(parents=True, exist_ok=True)
        # Regions are writable by any UID, so only root on the node may reach them. HAMi leaves this open to all.
        self._containers.mkdir(exist_ok=True)
        self._containers.chmod(0o700)
        self._install_shim()

    def path_of(self, pod_uid: str, container: str) -> Path:
        return self._containers / f"{pod_uid}_{container}"

    def create(
        self, pod_uid: str, container: str, slices: Sequence[Slice], priority: int, escape: Escape | None = None
    ) -> list[dict[str, object]]:
        """Returns the container's mounts. `escape` is one that the container is allowed."""
        directory = self.path_of(pod_uid, container)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        limits = [CardLimit(part.uuid, part.memory_mib * MIB, part.cores) for part in slices]
        write_slice(directory, limits, "disable" if escape is Escape.NO_CORE_LIMIT else self._core_policy, priority)
        if escape is Escape.OWN_LIMITS:
            (directory / "limits").unlink()  # The shim then obeys the environment.
        if not self._installed_shim.exists():
            self._install_shim()
        # A hard link keeps this build for as long as the container needs it, whatever is installed later.
        (directory / SHIM).hardlink_to(self._installed_shim)
        (directory / "ld.so.preload").write_text(f"{IN_CONTAINER / SHIM}\n")
        mounts = [
            (directory, IN_CONTAINER, True),
            (directory / "region", IN_CONTAINER / "region", False),
        ]
        if escape is not Escape.NO_SHIM:
            mounts.append((directory / "ld.so.preload", Path("/etc/ld.so.preload"), True))
        return [
            {"host_path": str(source), "container_path": str(target), "read_only": read_only}
            for source, target, read_only in mounts
        ]

    def with_limits(self, pods: Iterable[Pod]) -> dict[str, Path]:
        """The directories of the running containers that obey a limits file, by container id."""
        return {
            container_id: directory
            for pod in pods
            for name, container_id in pod.running_containers.items()
            if name in pod.grant and ((directory := self.path_of(pod.uid, name)) / "limits").exists()
        }

    def pods_on_other_shims(self) -> set[str]:
        """The UIDs of pods that were given another build, or HAMi's library."""
        current = set()
        for shim in self._containers.glob(f"*/{SHIM}"):
            with suppress(OSError):  # HAMi's containers can write to their directories.
                if shim.samefile(self._installed_shim):
                    current.add(shim.parent)
        return {_pod_uid_of(path) for path in self._containers.iterdir() if path not in current}

    def sweep(self, live_pod_uids: Iterable[str]) -> None:
        """Removes what no pod claimed in two sweeps running: a force-deleted pod outlives its API object."""
        live = set(live_pod_uids)
        unclaimed = {path for path in self._containers.iterdir() if _pod_uid_of(path) not in live}
        for directory in unclaimed & self._unclaimed:
            shutil.rmtree(directory, ignore_errors=True)
        self._unclaimed = unclaimed
        for build in self._installed_shim.parent.iterdir():
            if build != self._installed_shim and build.stat().st_nlink == 1:
                build.unlink()

    def _install_shim(self) -> None:
        """By rename, because running processes have the installed file mapped."""
        if self._installed_shim.exists() and self._installed_shim.read_bytes() == self._shim.read_bytes():
            return
        partial = self._installed_shim.with_suffix(".partial")
        shutil.copyfile(self._shim, partial)
        partial.chmod(0o755)
        partial.replace(self._installed_shim)


def _pod_uid_of(directory: Path) -> str:
    return directory.name.partition("_")[0]
