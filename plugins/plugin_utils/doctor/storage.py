"""A snapshot as a file."""

import dataclasses
import json
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from ....runtime.hami.model.objects import Object
from ..errors import SiteError
from ..memory import collector_paused
from .snapshot import Snapshot

FORMAT = "hami.gpu snapshot"
FORMAT_VERSION = 1
Built = TypeVar("Built")
_hints_of: Any = cache(get_type_hints)


def save(snapshot: Snapshot, path: str) -> None:
    write_json({"format": FORMAT, "version": FORMAT_VERSION, "snapshot": snapshot}, path, indent=None)


@collector_paused()
def load(path: str) -> Snapshot:
    remedy = "Name a file that hami_doctor_save wrote."
    try:
        document = json.loads(Path(path).read_bytes())
        if document["format"] != FORMAT:
            raise ValueError(f"its format is {document['format']!r}")
        if document["version"] != FORMAT_VERSION:
            raise SiteError(f"{path} has format version {document['version']}. Upgrade this collection.")
        snapshot = rebuild(Snapshot, document["snapshot"])
        _ = snapshot.values, snapshot.nodes, snapshot.workloads  # Damage shows here, and not in some check.
    except OSError as error:
        raise SiteError(f"{path} cannot be read: {error.strerror}. {remedy}") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise SiteError(f"{path} is not a snapshot ({error!r}). {remedy}") from error
    return snapshot


def write_json(document: Object, path: str, indent: int | None) -> None:
    """Whole or not at all, and for its owner's eyes only. It replaces only a file of its own format."""
    target = Path(path)
    try:
        if target.exists() and not (target.is_file() and _may_replace(target, document["format"])):
            raise SiteError(f"{path} exists and is no {document['format']}. Name another file, or remove it.")
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            partial = Path(folder, "partial")
            partial.touch(0o600)
            partial.write_text(json.dumps(document, default=_plain, indent=indent) + "\n")
            partial.replace(target)
    except OSError as error:
        raise SiteError(f"{path} cannot be written: {error.strerror}. Name a file in a folder of yours.") from error


def rebuild(kind: type[Built], data: Any) -> Built:
    """A field that the data lacks gets its default or is empty, so that older files go on opening."""
    return cast("Built", _rebuild(kind, data))


def _rebuild(kind: Any, data: Any) -> Any:
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if origin is UnionType:
        return None if data is None else _rebuild(next(one for one in arguments if one is not NoneType), data)
    if kind is Any:
        return data
    if dataclasses.is_dataclass(kind):
        data, hints = data or {}, _hints_of(kind)
        wanted = [one.name for one in dataclasses.fields(kind) if one.name in data or _is_required(one)]
        return cast("Any", kind)(**{name: _rebuild(hints[name], data.get(name)) for name in wanted})
    if not arguments:
        return origin() if data is None else origin(data)
    if issubclass(origin, Mapping):
        return {key: _rebuild(arguments[1], value) for key, value in (data or {}).items()}
    return (origin if origin in (tuple, frozenset) else list)(_rebuild(arguments[0], one) for one in data or ())


def _is_required(field: dataclasses.Field[Any]) -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def _may_replace(path: Path, kind: str) -> bool:
    with path.open("rb") as file:
        start = file.read(64)
    return not start or json.dumps(kind).encode() in start


def _plain(value: Any) -> Any:
    if isinstance(value, frozenset):
        return sorted(value)
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
