"""Changing a runtime's files and restarting it, or leaving the node as it was."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import editing
from .editing import Contents, Move, backup_path, content_of, results_of, write_files
from .processes import NodeError
from .runtime import Runtime, require


class Refused(NodeError):
    """The runtime would not take the new files, and was not restarted."""


def apply_change(runtime: Runtime, change: Mapping[str, Any], move: Move) -> None:
    results = results_of(change["edits"])
    backups = {
        backup_path(edit["path"], edit["sha256"]): Path(edit["path"]) for edit in change["edits"] if edit["sha256"]
    }
    new = [backup for backup in backups if not backup.exists()]
    for backup in new:
        editing.BACKUPS.mkdir(mode=0o700, parents=True, exist_ok=True)
        backup.write_bytes(backups[backup].read_bytes())
    try:
        switch_to(runtime, results, change["goals"], move)
    except NodeError:
        for backup in new:
            if content_of(backups[backup]) == backup.read_bytes():
                backup.unlink()
        raise


def switch_to(runtime: Runtime, contents: Contents, goals: Sequence[str], move: Move) -> None:
    originals = {path: content_of(path) for path in contents}
    as_before = "".join(f"{path} is as it was. " for path in originals)
    try:
        write_files(contents, move)
        runtime.validate(goals)
    except (NodeError, OSError) as error:
        write_files({path: old for path, old in originals.items() if content_of(path) != old}, move)
        raise Refused(f"{error}. {as_before}{runtime.name} was not restarted.") from error
    journal = f"See `journalctl -u {runtime.service}`."
    try:
        require(runtime.restart(), goals, f"{runtime.name} restarted without")
    except NodeError as error:
        if not originals:
            raise NodeError(f"{error}. No file was changed. {journal}") from error
        write_files(originals, move)
        try:
            runtime.restart()
        except NodeError as again:
            raise NodeError(f"{error}. {as_before}{runtime.name} is still down: {again}. {journal}") from again
        raise NodeError(f"{error}. {as_before}{runtime.name} runs again. {journal}") from error
