"""Fills in the trees of configuration files under templates/."""

from pathlib import Path
from string import Template

from lab import layout

TEMPLATES = Path(__file__).parent / "templates"
COMMON_VALUES = {
    "access": layout.ACCESS,
    "base_image": layout.BASE_IMAGE,
    "control_plane": layout.CONTROL_PLANE.address,
    "etcd_tag": layout.ETCD_TAG,
    "pause_image": layout.PAUSE_IMAGE,
    "pod_subnet": layout.POD_SUBNET,
    "registry": layout.REGISTRY,
    "service_subnet": layout.SERVICE_SUBNET,
    "wheels_port": layout.WHEELS_PORT,
}


def render(tree: str, destination: Path, **values: object) -> None:
    """Copy templates/<tree> into the destination, replacing each ${name}. `$$` stands for a dollar sign."""
    for source in (TEMPLATES / tree).rglob("*"):
        if source.is_file():
            target = destination / source.relative_to(TEMPLATES / tree)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(Template(source.read_text()).substitute(COMMON_VALUES, **values))
            if source.stat().st_mode & 0o100:
                target.chmod(0o755)
