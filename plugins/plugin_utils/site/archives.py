"""Reading what an OCI image archive holds."""

import json
import tarfile
from dataclasses import dataclass
from pathlib import Path

from ....runtime.hami.model.objects import Object


@dataclass(frozen=True)
class ArchivedImage:
    digest: str
    architectures: list[str]


def read_archive(path: Path) -> ArchivedImage:
    with tarfile.open(path) as archive:
        top = json_member(archive, "index.json")["manifests"][0]
        return ArchivedImage(top["digest"], sorted(_architectures(archive, top)))


def json_member(archive: tarfile.TarFile, name: str) -> Object:
    document: Object = json.loads(member(archive, name).read())
    return document


def member(archive: tarfile.TarFile, name: str) -> "tarfile.ExFileObject":
    """Raises KeyError unless it is a plain file."""
    found = archive.getmember(name)
    if not found.isfile():
        raise KeyError(name)
    return tarfile.ExFileObject(archive, found)


def _architectures(archive: tarfile.TarFile, descriptor: Object) -> set[str]:
    """From the images' own configurations: an index only repeats what the builder was asked for."""
    document = json_member(archive, f"blobs/{descriptor['digest'].replace(':', '/')}")
    if "architecture" in document:
        return {document["architecture"]} - {"unknown"}  # Docker's attestations pose as images.
    return {one for part in document.get("manifests") or [document["config"]] for one in _architectures(archive, part)}
