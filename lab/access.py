"""Writes what lab/run hands to its commands: SSH keys, the inventory, programs and buildah's settings."""

from pathlib import Path

from lab.commands import run
from lab.layout import ACCESS, CACHE, CONTROL_PLANE, NODES, PROGRAMS, WORKERS, Node
from lab.templating import render

USER_KEY = ACCESS / "user_key"
HOST_KEY = ACCESS / "host_key"


def create(programs: Path, base_image_key: str) -> None:
    render(
        "access",
        ACCESS,
        # buildah never pulls a name that it has, so another base image needs another store.
        image_store=CACHE / f"buildah-{base_image_key}",
        ssh_hosts="\n".join(f"Host {node.name}\n    HostName {node.address}" for node in NODES),
        control_plane_hosts=_inventory_lines(CONTROL_PLANE),
        gpu_hosts=_inventory_lines(*WORKERS),
    )
    for name in ("crane", "helm", "kubectl"):
        (PROGRAMS / name).symlink_to(programs / name)
    for key in (USER_KEY, HOST_KEY):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "hami-lab", "-f", key)
    (ACCESS / "known_hosts").write_text(f"* {HOST_KEY.with_suffix('.pub').read_text()}")


def _inventory_lines(*nodes: Node) -> str:
    return "\n".join(f"{node.name} ansible_host={node.address}" for node in nodes)
