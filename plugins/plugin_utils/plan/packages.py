"""Installing the NVIDIA Container Toolkit from NVIDIA's packages."""

from dataclasses import dataclass

from ..site.hosts import Packaging

_TOOLKIT = ["nvidia-container-toolkit", "nvidia-container-toolkit-base"]
_LIBRARY = ["libnvidia-container-tools", "libnvidia-container1"]
_FILES = {
    "apt": {"source": "/etc/apt/sources.list.d/hami-nvidia.list", "key": "/etc/apt/keyrings/hami-nvidia.asc"},
    "dnf": {"source": "/etc/yum.repos.d/hami-nvidia.repo"},
}


@dataclass(frozen=True)
class Packages:
    manager: str
    names: list[str]
    repository: str  # Empty when the node's own sources serve.
    files: dict[str, str]  # Those that name the repository.


def plan_packages(packaging: Packaging, repository: str) -> Packages:
    # apt refuses a repository that is named twice with different keys.
    repository = "" if packaging.has_repository else repository.rstrip("/")
    names = _TOOLKIT + ([] if packaging.has_library else _LIBRARY)
    return Packages(packaging.manager, names, repository, _FILES.get(packaging.manager, {}) if repository else {})
