"""lab/down: remove the lab, in whatever state it is."""

import argparse
import shutil

from lab import cgroups, host_storage, lock
from lab.cache import UNFINISHED, remove_abandoned_drafts
from lab.errors import LabError
from lab.layout import CACHE, DISCARDED, RECORD, STATE


def main() -> None:
    parser = argparse.ArgumentParser(prog="lab/down", description="Remove the lab, in whatever state it is.")
    parser.add_argument("--caches", action="store_true", help=f"also empty {CACHE}")
    options = parser.parse_args()
    refuse_inside_lab()
    lock.acquire()
    removed = clear()
    delete_files()
    if options.caches:
        _empty_cache()
        removed.append(f"the caches in {CACHE}")
    print(f"Removed {'; '.join(removed)}." if removed else "The lab is down. There was nothing to remove.")


def refuse_inside_lab() -> None:
    if cgroups.holds("self"):
        raise LabError("this would remove the lab from inside it. Run it outside lab/run.")


def clear() -> list[str]:
    """Remove the lab and say what went. Its mounts and namespaces end with its processes: none is the host's."""
    RECORD.unlink(missing_ok=True)  # first, so that a half-removed lab never counts as up
    removed = []
    if tops := cgroups.find_tops():
        processes, cgroup_count = cgroups.remove(tops)
        removed += [f"{processes} processes, with their mounts and namespaces", f"{cgroup_count} cgroups"]
    host_storage.remove_mount_points()
    removed += map(str, remove_abandoned_drafts())
    if DISCARDED.exists():
        shutil.rmtree(DISCARDED)
        removed.append(str(DISCARDED))
    if STATE.exists():
        STATE.rename(DISCARDED)
        removed.append(str(STATE))
    return removed


def delete_files() -> None:
    """After clear(). It takes seconds, for which a new lab need not wait."""
    if DISCARDED.exists():
        shutil.rmtree(DISCARDED)


def _empty_cache() -> None:
    UNFINISHED.mkdir(exist_ok=True)
    for entry in list(CACHE.iterdir()):
        if entry.is_dir() and entry != UNFINISHED:
            entry.rename(UNFINISHED / entry.name)  # so that an interruption leaves no half entry
    shutil.rmtree(UNFINISHED)
