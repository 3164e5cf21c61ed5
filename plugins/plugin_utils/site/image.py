"""Building an image with buildah."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ..errors import SiteError
from ..paths import RUNTIME
from ..plan.images import ImagePlan
from ..settings import Settings
from .programs import run
from .sources import IMAGE_FOLDERS


def check_tools(settings: Settings, images: Mapping[str, ImagePlan]) -> None:
    if any(image.push or image.load_onto for image in images.values()):
        run("buildah", "--version")


def build_and_push(
    name: str, base: str, architectures: Sequence[str], destination: str, say: Callable[[str], None]
) -> None:
    """`destination` is a transport and a name, as buildah takes them."""
    manifest = f"localhost/hami-gpu-build:{secrets.token_hex(4)}"
    platforms = ",".join(f"linux/{architecture}" for architecture in architectures)
    options = [f"--platform={platforms}", f"--manifest={manifest}", *([f"--build-arg=BASE={base}"] if base else [])]
    folder = IMAGE_FOLDERS[name]
    options += [f"--file={folder / 'Containerfile'}", f"--ignorefile={folder / '.containerignore'}"]
    try:
        say(f"Building {name} for {platforms}; the first build takes a few minutes")
        run("buildah", "build", "--layers", "--quiet", *options, str(RUNTIME))
        say(f"Writing {destination}")
        run("buildah", "manifest", "push", "--all", "--quiet", manifest, destination)
    except SiteError as error:
        raise SiteError(
            f"{error}\nNo node was changed. Check hami_image_base and `buildah login`, or set hami_image."
        ) from error
    finally:
        with suppress(SiteError):
            run("buildah", "manifest", "rm", manifest)
