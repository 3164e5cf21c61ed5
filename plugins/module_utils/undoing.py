"""Undoing a node's entries of the site record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import editing
from .discovery import find_runtime
from .editing import Contents, Move, content_of, diff_of, write_files
from .restarting import Refused, switch_to
from .reverting import reverted
from .toolkit_settings import restored

Entry = Mapping[str, Any]


@dataclass
class Undoing:
    contents: Contents = field(default_factory=dict)
    diffs: list[dict[str, str]] = field(default_factory=list)
    kept: dict[Path, str] = field(default_factory=dict)

    def current(self, path: Path) -> bytes | None:
        return self.contents[path] if path in self.contents else content_of(path)

    def take_out_file_edit(self, entry: Entry) -> None:
        path = Path(entry["path"])
        if (content := self.current(path)) is None:
            return
        result, stays = reverted(content, content_of(Path(entry["backup"])) if entry["backup"] else None, entry)
        if stays:
            self.kept[path] = f"{path} keeps lines of ours that someone has changed or added to since."
        if result != content:
            self.contents[path] = result
            done = diff_of(str(path), entry.get("lines", ()), entry["added"])
            self.diffs.append({**done, "before": done["after"], "after": done["before"]})

    def take_out_toolkit_setting(self, entry: Entry) -> None:
        path = Path(entry["path"])
        if (content := self.current(path)) is None:
            return
        result = restored(content, entry)
        if result != content:
            self.contents[path] = result
            self.diffs.append({"prepared": f"{path}: {entry['key']} is put back"})


def undo(entries: Sequence[Entry], move: Move, check_mode: bool) -> dict[str, Any]:
    files, toolkit = Undoing(), Undoing()
    for entry in reversed(entries):
        if entry["kind"] == "file":
            files.take_out_file_edit(entry)
        elif entry["kind"] == "toolkit":
            toolkit.take_out_toolkit_setting(entry)
    # A run that is cut off between writing and restarting must not look finished.
    marker = editing.BACKUPS / "restart-due"
    restarts = bool(files.contents) or marker.exists()
    if not check_mode:
        try:
            if restarts:
                _restart_with(files.contents, marker, move)
        except Refused as refusal:
            return {"changed": False, "diff": [], "kept": [f"Our settings stay, since without them {refusal}"]}
        write_files(toolkit.contents, move)
        for entry in entries:
            if entry.get("backup") and Path(entry["path"]) not in files.kept:
                Path(entry["backup"]).unlink(missing_ok=True)
    changed = restarts or bool(toolkit.contents)
    return {"changed": changed, "diff": files.diffs + toolkit.diffs, "kept": list(files.kept.values())}


def _restart_with(contents: Contents, marker: Path, move: Move) -> None:
    runtime = find_runtime()
    marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    marker.touch()
    try:
        switch_to(runtime, contents, (), move)
    finally:
        marker.unlink()
