"""Changing one setting in the NVIDIA Container Toolkit's file, in a way that can be taken back exactly.

Our line carries a mark, and the line that it replaces stays below it as a comment.
"""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Mapping
from typing import Any

from .config_files import top_level
from .toolkit import read_settings

RUNTIMES = "runtimes"
_RUNTIMES_TABLE = "[nvidia-container-runtime]"
_BUILT_IN_RUNTIMES = ("runc", "crun")
_OURS, _REPLACED = " # Set by hami.gpu.\n", "# Before hami.gpu: "


def with_flag(content: bytes, key: str, value: bool) -> bytes:
    text = _text_of(content)
    if read_settings(text)[key] == value:
        return content
    found = _setting(key).search(top_level(text))
    return _set(content, text, found.span() if found else (0, 0), key, value)


def with_first_runtime(content: bytes, binary: str) -> bytes:
    """nvidia-container-runtime hands each container to the first of these that it finds."""
    text = _text_of(content)
    found = _setting(RUNTIMES).search(text)
    names = re.findall(r"""["']([^"']+)["']""", found["value"]) if found else _BUILT_IN_RUNTIMES
    if binary in names[:1]:
        return content
    if found:
        return _set(content, text, found.span(), RUNTIMES, [binary, *names])
    if header := re.search(rf"^[ \t]*{re.escape(_RUNTIMES_TABLE)}.*\n", text, re.MULTILINE):
        return _set(content, text, (header.end(), header.end()), RUNTIMES, [binary, *names])
    text += f"\n{_RUNTIMES_TABLE}{_OURS}"
    return _set(content, text, (len(text), len(text)), RUNTIMES, [binary, *names])


def restored(content: bytes, entry: Mapping[str, Any]) -> bytes | None:
    """None when our setting was all that the file held."""
    text, key = _text_of(content), entry["key"]
    value = rf'\["{re.escape(entry["first"])}".*\]' if key == RUNTIMES else json.dumps(not entry["previous"])
    ours = rf"^{re.escape(key)} = {value}{re.escape(_OURS)}((?:{_REPLACED}.*\n?)*)"
    if re.search(ours, text, re.MULTILINE):
        text = re.sub(ours, lambda found: re.sub(f"(?m)^{_REPLACED}", "", found[1]), text, count=1, flags=re.MULTILINE)
        return _saved_like(content, text.removesuffix(f"\n{_RUNTIMES_TABLE}{_OURS}")) or None
    # The toolkit's packages rewrite the file at each upgrade, and drop its comments.
    if found := _setting(key).search(text):
        old, new = (
            (rf'"{re.escape(entry["first"])}",\s*', "") if key == RUNTIMES else (value, json.dumps(entry["previous"]))
        )
        text = text[: found.start("value")] + re.sub(old, new, found["value"], count=1) + text[found.end("value") :]
    return _saved_like(content, text)


def _text_of(content: bytes) -> str:
    """A comment in another encoding comes back byte for byte."""
    return content.decode("utf-8-sig", "surrogateescape")


def _saved_like(content: bytes, text: str) -> bytes:
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return mark + text.encode(errors="surrogateescape")


def _setting(key: str) -> re.Pattern[str]:
    return re.compile(rf"""^[ \t]*["']?{re.escape(key)}["']?\s*=\s*(?P<value>\[[^\]]*\]|\w+).*\n?""", re.MULTILINE)


def _set(content: bytes, text: str, span: tuple[int, int], key: str, value: object) -> bytes:
    start, end = span
    replaced = "".join(_REPLACED + line for line in text[start:end].splitlines(keepends=True))
    return _saved_like(content, f"{text[:start]}{key} = {json.dumps(value)}{_OURS}{replaced}{text[end:]}")
