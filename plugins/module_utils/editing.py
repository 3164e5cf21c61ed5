"""Changing containerd's configuration, or leaving the node as it was."""

from __future__ import annotations

import hashlib
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .containerd import Containerd
from .cri import running_handlers
from .goals import GOALS
from .processes import NodeError, run

# Not beside the file, where an import pattern could load it.
BACKUPS = Path("/var/lib/hami/backups")
_START_SECONDS = 90


def backup_path(path: str, sha256: str) -> Path:
    return BACKUPS / f"{Path(path).name}.{sha256[:16]}"


def edited(content: bytes, lines: Sequence[Mapping[str, Any]], addition: str) -> bytes:
    """Each of `lines` has a `number`, from 1, and that line's text `before` and `after`."""
    parts = content.split(b"\n")
    for line in lines:
        index = line["number"] - 1
        parts[index] = parts[index].replace(line["before"].encode(), line["after"].encode(), 1)
    return b"\n".join(parts) + addition.encode()


def apply_change(containerd: Containerd, change: Mapping[str, Any], move: Callable[[str, str], None]) -> None:
    """Changes each file if it still has the edit's digest (empty for an absent file), then restarts containerd."""
    goals, originals = [GOALS[goal] for goal in change["goals"]], {}
    for edit in change["edits"]:
        path = Path(edit["path"])
        originals[path] = before = path.read_bytes() if path.exists() else None
        if ("" if before is None else hashlib.sha256(before).hexdigest()) != edit["sha256"]:
            raise NodeError(f"{path} changed after it was read, so it was left alone; run the playbook again")
        if before is not None:
            BACKUPS.mkdir(mode=0o700, parents=True, exist_ok=True)
            backup_path(str(path), edit["sha256"]).write_bytes(before)
    for edit, (path, before) in zip(change["edits"], originals.items()):
        _replace(path, edited(before or b"", edit["lines"], edit["addition"]), move)
    restarted = False
    try:
        dump = containerd.dump()
        if unmet := [goal.name for goal in goals if not goal.is_configured(dump)]:
            raise NodeError(f"containerd would not load {unmet[0]}")
        restarted = True
        _restart(containerd)
        if unmet := [goal.name for goal in goals if not goal.is_running(containerd)]:
            raise NodeError(f"containerd restarted without {unmet[0]}")
    except (NodeError, OSError) as error:
        for path, before in originals.items():
            _replace(path, before, move)
        if originals and restarted:
            _restart(containerd)
        kept = "".join(f"{path} is as it was; " for path in originals)
        raise NodeError(f"{error}. {kept}see `journalctl -u {containerd.service}`") from error


def _replace(path: Path, content: bytes | None, move: Callable[[str, str], None]) -> None:
    if content is None:
        path.unlink()
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".hami-", delete=False) as new:
        new.write(content)
    move(new.name, str(target))


def _restart(containerd: Containerd) -> None:
    run("systemctl", "restart", containerd.service, timeout=_START_SECONDS)
    deadline = time.monotonic() + _START_SECONDS
    while True:
        try:
            running_handlers(containerd.socket)
            return
        except OSError as error:
            if time.monotonic() > deadline:
                raise NodeError(f"containerd did not come back within {_START_SECONDS} s: {error}") from error
        time.sleep(0.2)
