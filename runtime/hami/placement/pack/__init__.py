"""The `pack` policy: put each pod where it strands the least GPU."""

from .inputs import Nodes, Shape
from .packer import Packer

__all__ = ["Nodes", "Packer", "Shape"]
