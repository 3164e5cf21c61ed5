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


def apply_edit(containerd: Containerd, edit: Mapping[str, Any], move: Callable[[str, str], None]) -> None:
    """Changes the file if it still has the edit's digest (empty for an absent file), then restarts containerd."""
    path, goal = Path(edit["path"]), GOALS[edit["goal"]]
    before = path.read_bytes() if path.exists() else None
    if ("" if before is None else hashlib.sha256(before).hexdigest()) != edit["sha256"]:
        raise NodeError(f"{path} changed after it was read, so it was left alone; run the playbook again")
    writes = bool(edit["addition"] or edit["lines"])
    if writes:
        if before is not None:
            BACKUPS.mkdir(mode=0o700, parents=True, exist_ok=True)
            backup_path(str(path), edit["sha256"]).write_bytes(before)
        _replace(path, edited(before or b"", edit["lines"], edit["addition"]), move)
    restarted = False
    try:
        if not goal.is_configured(containerd.dump()):
            raise NodeError(f"containerd would not load {goal.name} from {path}")
        restarted = True
        _restart(containerd)
        if not goal.is_running(containerd):
            raise NodeError(f"containerd restarted without {goal.name}")
    except (NodeError, OSError) as error:
        if writes:
            _replace(path, before, move)
            if restarted:
                _restart(containerd)
        raise NodeError(f"{error}. {path} is as it was; see `journalctl -u {containerd.service}`") from error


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
