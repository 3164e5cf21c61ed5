"""Finding the files that a runtime loads. Their text can hold registry credentials."""

from __future__ import annotations

import base64
import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

_STRING = r""""[^"\n]*"|'[^'\n]*'"""


def containerd_files(root: str) -> list[str]:
    """In the order that containerd loads them. Only a file's own `imports` count, whatever `config dump` shows."""
    pending, loaded = [root], []
    while pending:
        path = pending.pop(0)
        if path not in loaded and Path(path).is_file():
            loaded.append(path)
            for pattern in _imports(Path(path).read_text("utf-8-sig", "replace")):
                pending += sorted(glob.glob(os.path.normpath(Path(path).parent / pattern)))  # noqa: PTH207
    return loaded


def crio_files(config: str, folder: str) -> list[str]:
    """In the order that CRI-O loads them. It takes every file in the folder, whatever its name."""
    return [str(path) for path in (Path(config), *sorted(Path(folder).rglob("*"))) if path.is_file()]


def packed(paths: Iterable[str]) -> list[list[str]]:
    """Pairs of path and content, which keep their order on the way to the controller."""
    return [[path, base64.b64encode(Path(path).read_bytes()).decode()] for path in paths if Path(path).is_file()]


def top_level(toml: str) -> str:
    """What comes before the first table."""
    return re.split(r"^\s*\[", toml, maxsplit=1, flags=re.MULTILINE)[0]


def _imports(text: str) -> list[str]:
    bare = re.sub(rf"({_STRING})|#.*", lambda found: found[1] or "", text)
    found = re.search(rf"""^\s*["']?imports["']?\s*=\s*\[((?:{_STRING}|[\s,])*)\]""", top_level(bare), re.MULTILINE)
    return [item[1:-1] for item in re.findall(_STRING, found[1])] if found else []
