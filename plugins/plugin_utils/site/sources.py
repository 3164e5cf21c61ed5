"""Digests of what the collection ships, which tell whether the cluster already runs it."""

import hashlib
from pathlib import Path
from typing import Any

import yaml

from ..paths import CHART, RUNTIME

_IMAGE_SOURCES = ("Containerfile", "requirements.txt", "hami", "shim")


def chart_digest() -> str:
    return _digest([CHART])


def image_sources_digest() -> str:
    return _digest([RUNTIME / name for name in _IMAGE_SOURCES])


def chart_file(name: str) -> dict[str, Any]:
    return dict(yaml.safe_load((CHART / name).read_bytes()))


def _digest(sources: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for source in sources for path in (source, *source.rglob("*"))):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(f"{path.relative_to(RUNTIME)}\0".encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
