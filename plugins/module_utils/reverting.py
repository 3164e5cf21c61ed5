"""Taking a recorded edit out of a file that others may have changed since."""

from __future__ import annotations

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any

from .editing import edited


def reverted(content: bytes, backup: bytes | None, entry: Mapping[str, Any]) -> tuple[bytes | None, bool]:
    """The file without the entry's edit (None if the edit was all of it), and whether some of the edit stays."""
    lines, added = entry.get("lines", ()), entry["added"].encode()
    if content == backup:
        return content, False
    if (backup is not None or not entry["backup"]) and content == edited(backup or b"", lines, entry["added"]):
        return backup, False
    stays = False
    # A new file's first line says how to read the rest, which may now hold others' settings.
    heading, blocks = _parts(added)
    for block in reversed(blocks):
        content, block_stays = _without_block(content, block)
        stays |= block_stays
    if lines and backup is not None:
        content, lines_stay = _with_old_lines(content, backup, edited(backup, lines, ""))
        stays |= lines_stay
    return (None if not entry["backup"] and content.strip() == heading.strip() else content), stays


def _parts(added: bytes) -> tuple[bytes, list[bytes]]:
    heading, *blocks = re.split(rb"(?<!\r)(?=\r?\n# [^\n]*by hami\.gpu)", added)
    return heading, blocks


def _without_block(content: bytes, block: bytes) -> tuple[bytes, bool]:
    before, found, after = content.rpartition(block)
    if not found:
        # What is left of our comment shows that the block was changed, and not removed.
        return content, block.strip().splitlines()[0] in content
    # A setting that follows belongs to our last table, and would fall into another.
    if b"\n[" in block and not re.match(rb"(\s|#[^\n]*(\n|\Z))*(\[|\{\{|\Z)", after):
        return content, True
    needs_newline = before and after and not before.endswith(b"\n")
    return before + (b"\n" if needs_newline else b"") + after, False


def _with_old_lines(content: bytes, original: bytes, ours: bytes) -> tuple[bytes, bool]:
    old, new, now = (text.split(b"\n") for text in (original, ours, content))
    matches = SequenceMatcher(None, new, now, autojunk=False).get_matching_blocks()
    stays = False
    for tag, old_start, old_end, start, end in reversed(SequenceMatcher(None, old, new, autojunk=False).get_opcodes()):
        if tag != "equal":
            shift = next((at - first for first, at, size in matches if first <= start and end <= first + size), None)
            if shift is None:
                # A line that someone has since changed or removed is no longer ours.
                stays |= any(now.count(line) > old.count(line) for line in new[start:end])
            else:
                now[start + shift : end + shift] = old[old_start:old_end]
    return b"\n".join(now), stays
