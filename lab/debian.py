"""The Debian file trees that nodes and images are made from."""

from pathlib import Path

from lab.cache import cached, digest
from lab.commands import run

NODE_PACKAGES = (
    "ca-certificates catatonit conntrack containerd containernetworking-plugins curl dbus docker-registry etcd-server "
    "iproute2 iptables kmod nftables openssh-server procps python3 python3-apt runc sudo systemd systemd-sysv"
)
IMAGE_PACKAGES = "iptables libstdc++6 nftables python-is-python3 python3 python3-pip"
CONTAINERD_2_PROGRAMS = ("usr/bin/containerd", "usr/bin/containerd-shim-runc-v2", "usr/bin/ctr", "usr/sbin/runc")

SLIM = (
    "--dpkgopt=force-unsafe-io",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    "--dpkgopt=path-exclude=/usr/share/man/*",
)
# mmdebstrap ignores the machine's apt configuration, which knows how to reach the archive from here.
INHERITED_APT_SETTINGS = ("Acquire::http", "Acquire::https", "Acquire::Check-Date", "Acquire::Check-Valid-Until")


def node_tree() -> Path:
    return _bootstrap("node", "trixie", "minbase", NODE_PACKAGES)


def image_tree() -> Path:
    return _bootstrap("image", "trixie", "essential", IMAGE_PACKAGES)


def containerd_2_tree() -> Path:
    """Debian 13 stops at containerd 1.7, but it runs the programs of the next release."""
    return _bootstrap("containerd-2", "forky", "extract", "containerd runc")


def _bootstrap(name: str, suite: str, variant: str, packages: str) -> Path:
    options = (f"--variant={variant}", f"--include={packages}", *SLIM, suite)

    def build(tree: Path) -> None:
        settings = run("apt-config", "dump", "--no-empty", *INHERITED_APT_SETTINGS).splitlines()
        run(
            # Its own namespaces take mmdebstrap's mounts and children away with it, however it ends.
            *("unshare", "--pid", "--fork", "--kill-child", "--mount-proc"),
            *("mmdebstrap", "--mode=root", "--keyring=/usr/share/keyrings/debian-archive-keyring.gpg"),
            *(f"--aptopt={setting}" for setting in settings),
            *options,
            tree,
        )
        (tree / "etc/apt/apt.conf.d/99mmdebstrap").unlink(missing_ok=True)  # may hold a proxy's password

    return cached(name, digest(*options), build)
