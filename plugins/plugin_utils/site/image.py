"""Building images with buildah, podman or docker, and pushing a bundle's with skopeo."""

import secrets
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import SiteError
from ..paths import RUNTIME
from ..plan.delivery import Delivery
from ..plan.images import ImagePlan
from ..settings import Settings
from .programs import run
from .sources import IMAGE_FOLDERS

BUILDERS = ("buildah", "podman", "docker")


@dataclass(frozen=True)
class Recipe:
    folder: Path  # Holds its Containerfile and .containerignore.
    base: str  # Empty means the Containerfile's.


def our_image(name: str, base: str) -> Recipe:
    return Recipe(IMAGE_FOLDERS[name], base)


def copy_of(reference: str) -> Recipe:
    return Recipe(RUNTIME / "copy", reference)


def check_tools(settings: Settings, images: Mapping[str, ImagePlan]) -> None:
    if any((image.push or image.load_onto) and not image.bundled_as for image in images.values()):
        choose_builder(settings)
    if any(image.push and image.bundled_as for image in images.values()):
        run("skopeo", "--version")


def choose_builder(settings: Settings) -> str:
    chosen = settings.of(Delivery).image_builder
    candidates = BUILDERS if chosen == "auto" else (chosen,)
    if builder := next(filter(shutil.which, candidates), None):
        return builder
    raise SiteError(
        f"An image must be built, but the controller has no {' or '.join(candidates)}. Install one, or set hami_image."
    )


def build(
    builder: str,
    recipe: Recipe,
    architectures: Sequence[str],
    reference: str,
    archive: Path | None,
    say: Callable[[str], None],
) -> None:
    """Into the archive, or without one into the registry that the reference names."""
    platforms = ",".join(f"linux/{architecture}" for architecture in architectures)
    options = ["--quiet", f"--platform={platforms}", f"--file={recipe.folder / 'Containerfile'}"]
    options += [f"--build-arg=BASE={recipe.base}"] if recipe.base else []
    say(f"Building {reference} for {platforms} with {builder}; the first build takes a few minutes")
    try:
        if builder == "docker":
            _build_with_docker(options, reference, archive)
        else:
            options.append(f"--ignorefile={recipe.folder / '.containerignore'}")
            _build_with_buildah(builder, options, reference, archive)
    except SiteError as error:
        raise SiteError(
            f"{error}\nNo node was changed. Check hami_image_base and `{builder} login`, or set hami_image."
        ) from error


def push_archive(archive: Path, reference: str) -> None:
    """Byte for byte, so that the digest in the reference holds."""
    destination = f"docker://{reference.partition('@')[0]}"
    try:
        run("skopeo", "copy", "--all", "--preserve-digests", "--quiet", f"oci-archive:{archive}", destination)
    except SiteError as error:
        raise SiteError(f"{error}\nNo node was changed. Check hami_image_registry and `skopeo login`.") from error


def _build_with_buildah(program: str, options: Sequence[str], reference: str, archive: Path | None) -> None:
    """podman has buildah inside, and takes the same words."""
    manifest = f"localhost/hami-gpu-build:{secrets.token_hex(4)}"
    destination = f"oci-archive:{archive}:{reference}" if archive else f"docker://{reference}"
    try:
        run(program, "build", "--layers", f"--manifest={manifest}", *options, str(RUNTIME))
        run(program, "manifest", "push", "--all", "--quiet", manifest, destination)
    finally:
        with suppress(SiteError):
            run(program, "manifest", "rm", manifest)


def _build_with_docker(options: Sequence[str], reference: str, archive: Path | None) -> None:
    if archive:
        # Docker's default builder cannot write an archive itself.
        run("docker", "buildx", "build", "--load", f"--tag={reference}", *options, str(RUNTIME))
        run("docker", "save", f"--output={archive}", reference)
    else:
        run("docker", "buildx", "build", "--push", f"--tag={reference}", *options, str(RUNTIME))
