"""What to add to containerd's configuration so that it has the NVIDIA handler.

The edit is only ever an addition to the end of one file, so comments and other settings stay, and no diff shows the
registry credentials that these files can hold.
"""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from pathlib import PurePosixPath
from typing import Any

from ..errors import SiteError
from .merging import merged

Table = dict[str, Any]

_CRI_PLUGIN = {1: "cri", 2: "io.containerd.grpc.v1.cri"}
_CRI_RUNTIME_PLUGIN = "io.containerd.cri.v1.runtime"
_RUNC = {"runtime_type": "io.containerd.runc.v2"}


@dataclass(frozen=True)
class Edit:
    path: str
    sha256: str  # Of the file as it was read; empty when there was none.
    addition: str  # Empty when the files have the handler and only the running daemon lacks it.


def plan_edit(files: Mapping[str, bytes], root: str, containerd_version: str, handler: str, binary: str) -> Edit:
    is_1x = containerd_version.startswith("1.")
    documents = dict(_in_load_order(files, root))
    version: int = documents.get(root, {"version": 2 if is_1x else 3}).get("version", 1)

    def plugin_of(path: str) -> str:
        own = documents.get(path, {}).get("version") or version
        return _CRI_PLUGIN.get(version if is_1x else own, _CRI_RUNTIME_PLUGIN)

    sections = {
        path: document["plugins"][plugin_of(path)].get("containerd", {})
        for path, document in documents.items()
        if plugin_of(path) in document.get("plugins", {})
    }
    # In 1.x the last file with the plugin's table replaces it whole. From 2.0 tables merge.
    path = next(reversed(sections), root) if is_1x else root
    effective: Table = sections.get(path, {}) if is_1x else reduce(merged, sections.values(), {})
    runtimes = effective.get("runtimes", {})
    sha256 = hashlib.sha256(files[path]).hexdigest() if path in files else ""
    if handler in runtimes:
        return Edit(path, sha256, "")

    # A handler inherits nothing, and one without the default's SystemdCgroup breaks every pod that uses it.
    default_name = effective.get("default_runtime_name") or "runc"
    default = merged(_RUNC, runtimes.get(default_name, {}))
    if default["runtime_type"] != _RUNC["runtime_type"]:
        default = merged(runtimes.get("runc", {}), _RUNC)
    added = {handler: merged(default, {"options": {"BinaryName": binary}})}
    if is_1x and not runtimes:
        added = {"runc": _RUNC, **added}  # There, naming one runtime drops the built-in one.

    prefix = ("plugins", plugin_of(path), "containerd", "runtimes")
    heading = "" if path in files else f"version = {version}\n"
    lines = [line for name, table in added.items() for line in _render((*prefix, name), table)]
    addition = "\n".join([heading, f"# The {handler} handler, added by hami.gpu.", *lines]) + "\n"
    wanted = reduce(lambda inner, key: {key: inner}, reversed(prefix), added)
    _verify(path, files.get(path, b""), addition, merged(deepcopy(documents.get(path, {"version": version})), wanted))
    return Edit(path, sha256, addition)


def _in_load_order(files: Mapping[str, bytes], root: str) -> Iterator[tuple[str, Table]]:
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


def _render(keys: tuple[str, ...], table: Table) -> Iterator[str]:
    yield f"[{'.'.join(map(_key, keys))}]"
    for key, value in table.items():
        if not isinstance(value, dict):
            yield f"  {_key(key)} = {json.dumps(value, ensure_ascii=False, default=str)}"
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _render((*keys, key), value)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name)


def _verify(path: str, content: bytes, addition: str, expected: Table) -> None:
    try:
        is_right = _parse(path, content + addition.encode()) == expected
    except SiteError:
        is_right = False
    if not is_right:
        raise SiteError(f"{path} holds its runtimes in an inline table, which cannot be added to")
