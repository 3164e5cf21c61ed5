"""How our images reach the nodes."""

from dataclasses import dataclass
from pathlib import Path

from ..settings import Settings


@dataclass(frozen=True)
class Delivery:
    image_builder: str
    bundle: str
    bundle_sha256: str

    @property
    def bundle_path(self) -> Path:
        return Path(self.bundle).absolute()


def side_loads(settings: Settings) -> bool:
    """A bundle holds the given image too, so one inventory serves both sides of an air gap."""
    return not settings.image_registry and bool(settings.of(Delivery).bundle or not settings.image)
