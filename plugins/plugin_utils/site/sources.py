"""Digests of what the collection ships, which tell whether the cluster already runs it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ..paths import CHART, RUNTIME

PRODUCT, SIMULATOR = "hami-gpu", "hami-gpu-simulator"
# Each holds an image's Containerfile and .containerignore.
IMAGE_FOLDERS = {PRODUCT: RUNTIME, SIMULATOR: RUNTIME / "simulator/cluster"}
_IMAGE_SOURCES = {
    PRODUCT: ("Containerfile", "requirements.txt", "hami", "shim"),
    SIMULATOR: ("requirements.txt", "hami/kube/messages.py", "shim/build.py", "shim/requirements.txt", "simulator"),
}


@dataclass(frozen=True)
class Sources:
    version: str
    image_digests: Mapping[str, str]
    chart_digest: str


def read_sources() -> Sources:
    images = {image: _digest([RUNTIME / name for name in names]) for image, names in _IMAGE_SOURCES.items()}
    return Sources(chart_file("Chart.yaml")["appVersion"], images, _digest([CHART]))


def chart_file(name: str) -> dict[str, Any]:
    return dict(yaml.safe_load((CHART / name).read_bytes()))


def _digest(sources: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for source in sources for path in (source, *source.rglob("*"))):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(f"{path.relative_to(RUNTIME)}\0".encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
