"""How our images reach the nodes."""

from ..settings import Settings


def side_loads(settings: Settings) -> bool:
    return not settings.image and not settings.image_registry
