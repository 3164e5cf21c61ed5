"""The bundle: one tar file with the images, the collection, a list of its contents and their checksums."""

import hashlib
import io
import json
import shutil
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import SiteError
from .archives import json_member, member

FORMAT_VERSION = 1
CONTENTS, CHECKSUMS = "bundle.json", "SHA256SUMS"


@dataclass(frozen=True)
class BundledImage:
    name: str
    tag: str
    digest: str
    architectures: list[str]
    source: str  # The image that it was copied from, or built on.

    @property
    def file(self) -> str:
        return f"images/{self.name}-{self.tag}.tar"


@dataclass(frozen=True)
class Bundle:
    collection_version: str
    runtime_digest: str  # Of the images' sources and the chart, which must match each other.
    images: list[BundledImage]
    inputs: str = ""  # A digest of all that it was made from.


def write_bundle(path: Path, bundle: Bundle, files: Mapping[str, Path]) -> None:
    """An earlier bundle stays until the new one is whole."""
    contents = json.dumps({"version": FORMAT_VERSION, **asdict(bundle)}, indent=2).encode()
    partial = path.with_name(f".{path.name}.partial")
    try:
        sums = {CONTENTS: hashlib.sha256(contents).hexdigest()} | {
            name: sha256_of(file) for name, file in files.items()
        }
        texts = {
            CONTENTS: contents,
            CHECKSUMS: "".join(f"{digest}  {name}\n" for name, digest in sums.items()).encode(),
        }
        with tarfile.open(partial, "w", dereference=True) as archive:
            for name, text in texts.items():
                header = tarfile.TarInfo(name)
                header.size = len(text)
                archive.addfile(header, io.BytesIO(text))
            for name, file in files.items():
                archive.add(file, name, filter=_without_owner)
        partial.replace(path)
    except OSError as error:
        raise SiteError(f"The bundle {path} cannot be written: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def read_bundle(path: Path, sha256: str = "") -> Bundle:
    """Checks every file in it, and the whole against `sha256` if that is given."""
    with _opened(path) as archive:
        if sha256 and (found := sha256_of(path)) != sha256.lower().removeprefix("sha256:"):
            raise ValueError(f"its SHA-256 is {found}, and hami_bundle_sha256 is {sha256}")
        lines = member(archive, CHECKSUMS).read().decode().splitlines()
        sums = {name: digest for digest, name in (line.split("  ", 1) for line in lines)}
        for name in dict.fromkeys([*archive.getnames(), *sums]):
            if name != CHECKSUMS and hashlib.file_digest(member(archive, name), "sha256").hexdigest() != sums.get(name):
                raise ValueError(f"{name} does not match its checksum")
        contents = dict(json_member(archive, CONTENTS))
        if (version := contents.pop("version")) != FORMAT_VERSION:
            raise SiteError(f"The bundle {path} has format version {version}. {how_to_install(path)}")
        bundle = Bundle(**{**contents, "images": [BundledImage(**image) for image in contents["images"]]})
        for image in bundle.images:
            member(archive, image.file)
        return bundle


def is_bundle(path: Path) -> bool:
    """Whole or not."""
    try:
        with tarfile.open(path, "r:") as archive:
            return next(iter(archive)).name == CONTENTS
    except (OSError, tarfile.TarError, StopIteration):
        return False


def extract(path: Path, name: str, destination: Path) -> None:
    with _opened(path) as archive, destination.open("wb") as file:
        shutil.copyfileobj(member(archive, name), file)


def how_to_install(path: Path | str) -> str:
    return f"Use the collection inside it: tar -xf {path} collection && ansible-galaxy collection install -f collection"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _opened(path: Path) -> Iterator[tarfile.TarFile]:
    try:
        with tarfile.open(path, "r:") as archive:
            yield archive
    except OSError as error:
        raise SiteError(f"The bundle {path} cannot be read: {error.strerror}. Check hami_bundle.") from error
    except (tarfile.TarError, KeyError, TypeError, ValueError) as error:
        raise SiteError(
            f"{path} is damaged or is not the bundle that was meant ({error.args[0]}); nothing was changed. "
            "Copy it again, uncompressed, or make it anew with hami.gpu.bundle."
        ) from error


def _without_owner(header: tarfile.TarInfo) -> tarfile.TarInfo:
    header.uid, header.gid, header.uname, header.gname = 0, 0, "", ""
    return header
