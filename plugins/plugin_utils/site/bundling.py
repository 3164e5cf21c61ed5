"""Making a bundle."""

import hashlib
import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import SiteError
from ..paths import ROOT
from ..plan.images import given_image, kube_scheduler_values, side_loaded_name
from ..plan.values import image_reference, upstream_version
from ..settings import Settings
from ..text import listed
from .archives import read_archive
from .bundle import Bundle, BundledImage, sha256_of, write_bundle
from .image import Recipe, build, choose_builder, copy_of, our_image
from .sources import KUBE_SCHEDULER, PRODUCT, SIMULATOR, chart_file, own_sources

# By name, because a checkout's root can also hold inventories and credentials.
_COLLECTION_FILES = ("galaxy.yml", "README.md", "CHANGELOG.md", "LICENSE", "requirements.txt", "inventory/sample.yml")
_COLLECTION_FOLDERS = ("docs", "examples", "meta", "playbooks", "plugins", "roles", "runtime")


@dataclass(frozen=True)
class Wanted:
    name: str
    version: str
    recipe: Recipe
    architectures: Sequence[str]


def wanted_images(settings: Settings, versions: Sequence[object], architectures: Sequence[str]) -> list[Wanted]:
    architectures = sorted(set(architectures))
    ours = chart_file("Chart.yaml")["appVersion"]
    wanted = []
    for name in (PRODUCT, SIMULATOR) if settings.simulates else (PRODUCT,):
        given = given_image(settings, name)
        wanted.append(
            Wanted(name, ours, copy_of(given) if given else our_image(name, settings.image_base), architectures)
        )
    default = chart_file("values.yaml")["scheduler"]["kubeScheduler"]["image"]
    schedulers = {
        version: image_reference(default | kube_scheduler_values(settings, version))
        for version in sorted(map(_release_of, versions))
    }
    if len(set(schedulers.values())) < len(schedulers):
        raise SiteError(
            f"hami_kube_scheduler_image has a tag, so it cannot serve {listed(schedulers)}. Leave the tag out."
        )
    return wanted + [
        Wanted(KUBE_SCHEDULER, version, copy_of(source), architectures) for version, source in schedulers.items()
    ]


def digest_of_inputs(wanted: Sequence[Wanted]) -> str:
    images = [(image.name, image.version, image.recipe.base, *image.architectures) for image in wanted]
    files = [(name, sha256_of(path)) for name, path in collection_files().items()]
    return hashlib.sha256(repr([images, files]).encode()).hexdigest()


def collection_files() -> dict[str, Path]:
    # An installed collection has the two JSON files in place of galaxy.yml.
    paths = [ROOT / name for name in (*_COLLECTION_FILES, "MANIFEST.json", "FILES.json")]
    paths += [path for name in _COLLECTION_FOLDERS for path in (ROOT / name).rglob("*")]
    kept = sorted(path.relative_to(ROOT) for path in paths if path.is_file())
    return {f"collection/{path}": ROOT / path for path in kept if "__pycache__" not in path.parts}


def make_bundle(
    settings: Settings, path: Path, wanted: Sequence[Wanted], scratch: Path, say: Callable[[str], None]
) -> Bundle:
    builder, sources = choose_builder(settings), own_sources()
    images, files = [], collection_files()
    for image in wanted:
        # Nodes know a loaded image by its name alone, so no other content may ever have this one.
        tag = f"{image.version}-{secrets.token_hex(6)}"
        archive = scratch / f"{image.name}-{tag}.tar"
        build(builder, image.recipe, image.architectures, side_loaded_name(image.name, tag), archive, say)
        found = read_archive(archive)
        if missing := sorted(set(image.architectures) - set(found.architectures)):
            raise SiteError(
                f"{image.recipe.base or 'The base image'} does not exist for {listed(missing)}. "
                "Name an image that does, or change hami_bundle_architectures."
            )
        images.append(BundledImage(image.name, tag, found.digest, found.architectures, image.recipe.base))
        files[images[-1].file] = archive
    bundle = Bundle(sources.version, sources.runtime_digest, images, digest_of_inputs(wanted))
    write_bundle(path, bundle, files)
    return bundle


def _release_of(version: object) -> str:
    release = upstream_version(str(version).strip()).removeprefix("v")
    if not re.fullmatch(r"1\.\d+\.\d+", release):
        raise SiteError(f"hami_bundle_kubernetes names {version!r}. Write whole versions, such as v1.34.3.")
    return f"v{release}"
