"""Folders that outlive a lab, each named after what it was built from."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lab.layout import CACHE

UNFINISHED = CACHE / "unfinished"


def digest(*inputs: str | Path) -> str:
    """Hash texts, and the contents of files and folders."""
    hashed = hashlib.sha256()
    for source in inputs:
        if isinstance(source, str):
            hashed.update(f"{source}\0".encode())
            continue
        for file in sorted(source.rglob("*")) if source.is_dir() else [source]:
            if not file.is_dir() and "__pycache__" not in file.parts:
                hashed.update(f"{file.relative_to(source)}\0".encode() + file.read_bytes())
    return hashed.hexdigest()[:12]


def entry_of(name: str, key: str) -> Path:
    return CACHE / f"{name}-{key}"


def cached(name: str, key: str, build: Callable[[Path], object]) -> Path:
    """Return the entry, after having `build` fill it if it is missing. An entry is whole or absent."""
    entry = entry_of(name, key)
    if entry.exists():
        return entry
    CACHE.mkdir(exist_ok=True)
    with _lock_of(entry).open("w") as lock:  # tests run side by side
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not entry.exists():
            draft = UNFINISHED / entry.name
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            build(draft)
            draft.rename(entry)
    return entry


def remove_abandoned_drafts() -> list[Path]:
    """Return them. A draft that another process is still filling stays."""
    removed = []
    for draft in UNFINISHED.glob("*"):
        with _lock_of(draft).open("w") as lock, suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(draft)
            removed.append(draft)
    return removed


def _lock_of(entry: Path) -> Path:
    return CACHE / f"{entry.name.rpartition('-')[0]}.lock"
