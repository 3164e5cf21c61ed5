"""Digests of what the collection ships, which tell whether the cluster already runs it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import SiteError
from ..paths import CHART, RUNTIME, read_yaml
from ..plan.delivery import Delivery
from ..settings import Settings
from .bundle import Bundle, how_to_install, read_bundle

PRODUCT, SIMULATOR, KUBE_SCHEDULER = "hami-gpu", "hami-gpu-simulator", "hami-gpu-kube-scheduler"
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
    bundle: Bundle | None = None

    @property
    def runtime_digest(self) -> str:
        return "-".join([*self.image_digests.values(), self.chart_digest])


def own_sources() -> Sources:
    images = {image: _digest([RUNTIME / name for name in names]) for image, names in _IMAGE_SOURCES.items()}
    return Sources(chart_file("Chart.yaml")["appVersion"], images, _digest([CHART]))


def read_sources(settings: Settings) -> Sources:
    """With the bundle that the settings name, which must be whole and made from these very sources."""
    sources, delivery = own_sources(), settings.of(Delivery)
    if not delivery.bundle:
        return sources
    bundle = read_bundle(delivery.bundle_path, delivery.bundle_sha256)
    if bundle.runtime_digest != sources.runtime_digest:
        raise SiteError(
            f"The bundle {delivery.bundle} was made by another build of this collection ({bundle.collection_version}), "
            f"so its images may not suit this one's chart; nothing was changed. {how_to_install(delivery.bundle)}"
        )
    return replace(sources, bundle=bundle)


def chart_file(name: str) -> dict[str, Any]:
    return read_yaml(CHART / name)


def _digest(sources: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for source in sources for path in (source, *source.rglob("*"))):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(f"{path.relative_to(RUNTIME)}\0".encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
