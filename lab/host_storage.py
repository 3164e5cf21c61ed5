"""Keeps buildah out of the host's container storage, where it writes two caches whatever its settings say."""

import contextlib
from pathlib import Path

from lab.layout import ACCESS, CACHE, STATE

COVERED = (Path("/var/lib/containers"), Path("/var/cache/containers"))
COVER = CACHE / "buildah-caches"  # one of them tells which layers the registry has already
CREATED = STATE / "mount-points"


def create_mount_points() -> None:
    COVER.mkdir(exist_ok=True)
    missing = [folder for folder in COVERED if not folder.exists()]
    CREATED.write_text("".join(f"{folder}\n" for folder in missing))
    for folder in missing:
        folder.mkdir()


def cover_command() -> list[str]:
    """Return the words that run a command with the folders covered. Use them in a private mount namespace."""
    covers = dict.fromkeys(COVERED, COVER)
    # `buildah manifest push` 1.28 reads this file whatever CONTAINERS_REGISTRIES_CONF says.
    covers[Path("/etc/containers/registries.conf")] = ACCESS / "containers/registries.conf"
    mounts = "".join(f"mount --no-mtab --bind {cover} {path} && " for path, cover in covers.items())
    return ["sh", "-c", f'{mounts}exec "$@"', "lab/run"]


def remove_mount_points() -> None:
    for folder in CREATED.read_text().splitlines() if CREATED.exists() else []:
        with contextlib.suppress(OSError):  # the host has begun to use it
            Path(folder).rmdir()
