"""Fills the lab's registry with stand-ins for the public images, made from Debian's and conda-forge's programs."""

import os
import platform
import shutil
from pathlib import Path

from lab import debian, hub
from lab.cache import cached, digest
from lab.commands import for_each, retry, run
from lab.layout import BASE_IMAGE, CONTROL_PLANE, ETCD_TAG, PAUSE_IMAGE, PROGRAMS, REGISTRY, WHEELS_PORT
from lab.templating import TEMPLATES, render

STORAGE = CONTROL_PLANE.folder / "registry"  # boot.sh mounts what this links to
KUBERNETES_PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-proxy", "kube-scheduler")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
SEARCH_PATH = "/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"


def base_key() -> str:
    return digest(debian.image_tree().name, TEMPLATES / "base-image", Path(__file__), f"{BASE_IMAGE} {WHEELS_PORT}")


def key(programs: Path) -> str:
    return digest(base_key(), programs.name, debian.node_tree().name, f"{PAUSE_IMAGE} {ETCD_TAG}")


def references(kubernetes_version: str) -> dict[str, str]:
    tags = {**dict.fromkeys(KUBERNETES_PROGRAMS, f"v{kubernetes_version}"), "etcd": ETCD_TAG}
    return {name: f"{REGISTRY}/{name}:{tag}" for name, tag in tags.items()}


def empty_registry(programs: Path) -> None:
    """Before the control plane boots. Layers outlive a lab, so that pushing them again costs nothing; images do not."""
    packaged = debian.node_tree() / "var/lib/docker-registry"  # for its owner
    layers = cached("registry", key(programs), lambda folder: run("cp", "--archive", f"{packaged}/.", folder))
    for manifests in list(layers.rglob("_manifests")):
        shutil.rmtree(manifests)
    STORAGE.symlink_to(layers)


def publish(programs: Path, kubernetes_version: str) -> None:
    def build(folder: Path) -> None:
        _push_base(folder)
        files = {name: programs / name for name in KUBERNETES_PROGRAMS} | {"etcd": debian.node_tree() / "usr/bin/etcd"}
        images = {files[name]: image for name, image in references(kubernetes_version).items()}
        for_each(lambda program: _push_program(folder, program, images[program], f"--base={BASE_IMAGE}"), images)
        _push_program(folder, debian.node_tree() / "usr/bin/catatonit", PAUSE_IMAGE, "--oci-empty-base")
        _configure(PAUSE_IMAGE, "--entrypoint=/usr/local/bin/catatonit,-P")
        run("cp", "--archive", STORAGE.resolve(), folder / "storage")

    retry(check_registry, goal="the registry", seconds=120)
    built = cached("images", key(programs), build)
    run("cp", "--archive", "--no-clobber", "--no-target-directory", built / "storage", STORAGE.resolve())


def check_registry() -> None:
    _crane("catalog", REGISTRY)


def _push_base(scratch: Path) -> None:
    additions, layer = scratch / "additions", scratch / "base.tar"
    render("base-image", additions)
    os.utime(additions / "etc/pip.conf", (0, 0))  # the same layer every time, as buildah's store assumes
    run(
        *("tar", "--create", "--file", layer, "--numeric-owner", "--exclude=EXTERNALLY-MANAGED", "--exclude=./dev/*"),
        *("--directory", debian.image_tree(), ".", "--directory", additions, "./etc/pip.conf"),
    )
    _push_layer(layer, BASE_IMAGE, "--oci-empty-base")
    _configure(BASE_IMAGE, f"--env=PATH={SEARCH_PATH}", "--cmd=python3")


def _push_program(scratch: Path, program: Path, image: str, base: str) -> None:
    layer = scratch / f"{program.name}.tar"
    run(
        *("tar", "--create", "--file", layer, "--mode=755", "--transform=s,^,usr/local/bin/,"),
        *("--directory", program.parent, program.name),
    )
    _push_layer(layer, image, base)


def _push_layer(layer: Path, image: str, base: str) -> None:
    _crane("append", base, f"--new_layer={layer}", f"--new_tag={image}")
    layer.unlink()


def _configure(image: str, *settings: str) -> None:
    _crane("mutate", image, f"--set-platform=linux/{ARCHITECTURES[platform.machine()]}", *settings)


def _crane(*arguments: str) -> None:
    hub.run(PROGRAMS / "crane", "--insecure", *arguments)
