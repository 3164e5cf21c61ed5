"""Reading containerd's configuration files, and the edits that we make to them.

An edit appends to one file or changes single lines, so comments and other settings stay, and no diff shows the
registry credentials that these files can hold.
"""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import PurePosixPath
from typing import Any

from ...module_utils.editing import edited
from ...module_utils.goals import HANDLER
from ..errors import SiteError

Table = dict[str, Any]

# The CRI runtime plugin's name by configuration version. Later versions keep the last.
CRI_PLUGIN = {1: "cri", 2: "io.containerd.grpc.v1.cri", 3: "io.containerd.cri.v1.runtime"}


@dataclass(frozen=True)
class Edit:
    """With no addition and no lines, the files are right and only the running daemon is behind them."""

    path: str
    sha256: str  # Of the file as it was read; empty when there was none.
    addition: str
    lines: Sequence[Mapping[str, Any]] = ()
    goal: str = HANDLER


def combined(edits: Sequence[Edit]) -> list[Edit]:
    """One edit a file. Each goal has lines and tables of its own, but a new file has one heading."""
    by_path: dict[str, Edit] = {}
    for edit in edits:
        if earlier := by_path.get(edit.path):
            addition = edit.addition if edit.sha256 else edit.addition.partition("\n")[2]
            by_path[edit.path] = replace(
                earlier, addition=earlier.addition + addition, lines=[*earlier.lines, *edit.lines]
            )
        elif edit.addition or edit.lines:
            by_path[edit.path] = edit
    return list(by_path.values())


def digest_of(files: Mapping[str, bytes], path: str) -> str:
    return hashlib.sha256(files[path]).hexdigest() if path in files else ""


def config_version(root: Table | None, containerd_version: str) -> int:
    if root is None:
        return 2 if containerd_version.startswith("1.") else 3
    return int(root.get("version", 1))


def nested(keys: Sequence[str], table: Table) -> Table:
    return reduce(lambda inner, key: {key: inner}, reversed(keys), table)


def gives(edit: Edit, files: Mapping[str, bytes], expected: Table) -> bool:
    try:
        return _parse(edit.path, edited(files.get(edit.path, b""), edit.lines, edit.addition)) == expected
    except SiteError:
        return False


def in_load_order(files: Mapping[str, bytes], root: str) -> Iterator[tuple[str, Table]]:
    # The node also sends what containerd imports by default, which no file names.
    pending, loaded = [root], set[str]()
    while pending or (pending := sorted(files.keys() - loaded)):
        path = pending.pop(0)
        if path in files and path not in loaded:
            loaded.add(path)
            document = _parse(path, files[path])
            yield path, document
            for pattern in document.get("imports", ()):
                absolute = os.path.normpath(PurePosixPath(path).parent / pattern)
                pending += sorted(name for name in files if PurePosixPath(name).match(absolute))


def _parse(path: str, content: bytes) -> Table:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise SiteError(f"{path} is not valid TOML: {error}") from error


def render(keys: tuple[str, ...], table: Table) -> Iterator[str]:
    yield f"[{'.'.join(map(_key, keys))}]"
    for key, value in table.items():
        if not isinstance(value, dict):
            yield f"  {_key(key)} = {json.dumps(value, ensure_ascii=False, default=str)}"
    for key, value in table.items():
        if isinstance(value, dict):
            yield from render((*keys, key), value)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name)
