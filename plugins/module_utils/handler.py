"""Adding a runtime handler to containerd, or leaving the node as it was."""

from __future__ import annotations

import hashlib
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from .containerd import Containerd
from .cri import running_handlers
from .processes import NodeError, run

# Not beside the file, where an import pattern could load it.
BACKUPS = Path("/var/lib/hami/backups")
_START_SECONDS = 90


def backup_path(path: str, sha256: str) -> Path:
    return BACKUPS / f"{Path(path).name}.{sha256[:16]}"


def add_handler(
    containerd: Containerd, handler: str, path: Path, sha256: str, addition: str, move: Callable[[str, str], None]
) -> None:
    """Appends to the file whose digest is `sha256` (empty for an absent file), then restarts containerd."""
    before = path.read_bytes() if path.exists() else None
    if ("" if before is None else hashlib.sha256(before).hexdigest()) != sha256:
        raise NodeError(f"{path} changed after it was read, so it was left alone; run the playbook again")
    if addition:
        if before is not None:
            BACKUPS.mkdir(mode=0o700, parents=True, exist_ok=True)
            backup_path(str(path), sha256).write_bytes(before)
        _replace(path, (before or b"") + addition.encode(), move)
    restarted = False
    try:
        if not re.search(rf"""\.runtimes\.["']?{re.escape(handler)}["']?\]""", containerd.dump()):
            raise NodeError(f"containerd would not load the {handler} handler from {path}")
        restarted = True
        if handler not in _restart(containerd):
            raise NodeError(f"containerd restarted without the {handler} handler")
    except NodeError as error:
        if addition:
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


def _restart(containerd: Containerd) -> dict[str, str]:
    run("systemctl", "restart", containerd.service, timeout=_START_SECONDS)
    deadline = time.monotonic() + _START_SECONDS
    while True:
        try:
            return running_handlers(containerd.socket)
        except OSError as error:
            if time.monotonic() > deadline:
                raise NodeError(f"containerd did not come back within {_START_SECONDS} s: {error}") from error
        time.sleep(0.2)
