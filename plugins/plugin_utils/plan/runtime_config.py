"""What can be asked of any runtime's configuration."""

import base64
from collections.abc import Iterable, Sequence
from typing import Protocol

from .toml_edits import Edit

Files = dict[str, bytes]  # In load order.
NVIDIA_RUNTIME = "/usr/bin/nvidia-container-runtime"  # Where NVIDIA's packages put it.


class RuntimeConfig(Protocol):
    """Each method gives the edits that its goal needs, or raises SiteError. Edits for several goals combine."""

    def handler(self, name: str, binary: str) -> list[Edit]:
        """With no `binary`, a handler that is there keeps its own."""

    def default(self, name: str) -> list[Edit]: ...

    def cdi(self) -> list[Edit]: ...

    def nri(self) -> list[Edit]: ...


def unpacked(files: Iterable[Sequence[str]]) -> Files:
    return {path: base64.b64decode(content) for path, content in files}
