"""Making the edits that the controller planned.

An edit has a `path`, the `sha256` that the file must still have (empty for an absent file), `lines` to change and an
`addition` to append.
"""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Optional

from .processes import NodeError

Move = Callable[[str, str], None]
Contents = dict[Path, Optional[bytes]]  # None for an absent file.

# Not beside the file, where the runtime could load it.
BACKUPS = Path("/var/lib/hami/backups")


def digest_of(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


def backup_path(path: str, sha256: str) -> Path:
    return BACKUPS / f"{Path(path).name}.{sha256[:16]}"


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def edited(content: bytes, lines: Sequence[Mapping[str, Any]], addition: str) -> bytes:
    """Each of `lines` has a `number`, from 1, and a part of that line `before` and `after`."""
    parts = content.split(b"\n")
    for line in lines:
        index = line["number"] - 1
        parts[index] = parts[index].replace(line["before"].encode(), line["after"].encode(), 1)
    return b"\n".join(parts) + addition.encode()


def results_of(edits: Iterable[Mapping[str, Any]]) -> Contents:
    results: Contents = {}
    for edit in edits:
        before = content_of(path := Path(edit["path"]))
        if digest_of(before) != edit["sha256"]:
            raise NodeError(f"{path} changed after it was read, so it was left alone; run the playbook again")
        results[path] = edited(before or b"", edit["lines"], edit["addition"])
    return results


def write_files(contents: Contents, move: Move) -> None:
    for path, content in contents.items():
        if content is None:
            path.unlink(missing_ok=True)
            continue
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, target.name).write_bytes(content)
            move(str(Path(folder, target.name)), str(target))


def diff_of(path: str, lines: Sequence[Mapping[str, Any]], addition: str) -> dict[str, str]:
    """Only what changes: the rest of the file can hold registry credentials."""
    before, after = (
        "".join(f"{line[side].rstrip()}\n" for line in lines if line[side]) for side in ("before", "after")
    )
    header = f"part of {path}"
    return {"before": before, "after": after + addition, "before_header": header, "after_header": header}
