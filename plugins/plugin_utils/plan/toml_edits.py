"""Edits of a runtime's TOML files.

An edit appends to one file or changes parts of single lines, so comments and other settings stay, and no diff shows
the registry credentials that these files can hold. Each is judged by what the result parses to.
"""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

from ...module_utils.dumps import key_path
from ...module_utils.editing import digest_of, edited
from ..errors import SiteError
from .merging import merged

Table = dict[str, Any]
Keys = tuple[str, ...]
Line = Mapping[str, Any]


@dataclass(frozen=True)
class Edit:
    path: str
    sha256: str  # Of the file as it was read; empty when there was none.
    addition: str = ""
    lines: Sequence[Line] = ()


def combined(edits: Iterable[Edit]) -> list[Edit]:
    """One edit a file. Each has lines and tables of its own, but a new file has one heading."""
    by_path: dict[str, Edit] = {}
    for edit in edits:
        if earlier := by_path.get(edit.path):
            addition = edit.addition if edit.sha256 else edit.addition[edit.addition.index("\n#") :]
            edit = replace(earlier, addition=earlier.addition + addition, lines=[*earlier.lines, *edit.lines])
        by_path[edit.path] = edit
    return list(by_path.values())


def value_at(table: Table, keys: Keys) -> Any:
    """None where there is none."""
    return reduce(lambda inner, key: inner.get(key) if isinstance(inner, dict) else None, keys, table)  # type: ignore[arg-type,return-value]


@dataclass(frozen=True)
class ConfigFile:
    path: str
    content: bytes | None
    heading: str = ""  # What it starts with if we create it.

    @cached_property
    def document(self) -> Table:
        try:
            return tomllib.loads(self.heading if self.content is None else self.content.decode("utf-8-sig"))
        except ValueError as error:
            if re.search(rb"\{\{.*\}\}", self.content or b""):
                raise SiteError(f"{self.path} is a template, which only its own program can read") from error
            raise SiteError(f"{self.path} is not valid TOML: {error}") from error

    def tables(self, *keys: str) -> dict[str, Table]:
        found = value_at(self.document, keys) or {}
        if not isinstance(found, dict) or not all(isinstance(table, dict) for table in found.values()):
            raise SiteError(f"{self.path} has a plain value in {_dotted(keys)}, where only tables belong")
        return found

    def names(self, key: str) -> set[str]:
        if not isinstance(found := self.document.get(key, []), list):
            raise SiteError(f"{self.path} has a plain value for {key}, where a list belongs")
        return set(map(str, found))

    def appending(self, subject: str, lines: Iterable[str]) -> Edit:
        """For any kind of file with # comments. Undoing finds the block by its comment."""
        block = self._newline.join(["", f"# {subject}, added by hami.gpu.", *lines, ""])
        return Edit(self.path, digest_of(self.content), self.heading + block if self.content is None else block)

    def adding(self, subject: str, parent: Keys, tables: Table) -> Edit:
        lines = [line for name, table in tables.items() for line in _render((*parent, name), table)]
        return self._first_to_give(
            merged(self.document, _nested(parent, tables)), [self.appending(subject, lines)], parent
        )

    def setting(self, keys: Keys, value: str | bool) -> Edit:
        addition = self.appending(f"The setting `{keys[-1]}`", _render(keys[:-1], {keys[-1]: value}))
        candidates = [addition, *(self._changing(line) for line in self._lines_that_set(keys, value))]
        return self._first_to_give(merged(self.document, _nested(keys, value)), candidates, keys[:-1])

    def without_items(self, key: str, unwanted: Iterable[str]) -> Edit:
        """Of a top-level list."""
        names = set(unwanted)
        item = re.compile(rf"""["'](?:{"|".join(map(re.escape, names))})["'][ \t]*(?:,[ \t]*)?""")
        expected = {**self.document, key: [name for name in self.document[key] if name not in names]}
        start = next((number for number, line in self._lines if re.match(rf"""[\s"']*{key}\b""", line)), 1)
        found = [
            {"number": number, "before": text, "after": ""}
            for number, line in self._lines[start - 1 :]
            for text in item.findall(line.partition("#")[0])
        ]
        count = len(self.document[key]) - len(expected[key])
        return self._first_to_give(expected, [self._changing(*found[:count])], (key,))

    def _changing(self, *lines: Line) -> Edit:
        return Edit(self.path, digest_of(self.content), lines=list(lines))

    def _first_to_give(self, expected: Table, candidates: Iterable[Edit], keys: Keys) -> Edit:
        for edit in candidates:
            try:
                if ConfigFile(self.path, edited(self.content or b"", edit.lines, edit.addition)).document == expected:
                    return edit
            except SiteError:
                continue
        raise SiteError(f"{self.path} holds {_dotted(keys)} in an inline table or another form that cannot be added to")

    def _lines_that_set(self, keys: Keys, value: str | bool) -> Iterator[Line]:
        """Only a parser knows which table a line is in, so these are all that might do it."""
        setting = re.compile(rf"""\b({keys[-1]}["']?\s*=\s*)("[^"]*"|'[^']*'|true\b|false\b)""")
        for number, line in self._lines:
            if found := setting.search(line):
                yield {"number": number, "before": found[0], "after": found[1] + _value(value)}
            elif (header := re.match(r"(\s*)\[([^\]]+)\]", line)) and keys[: len(own := key_path(header[2]))] == own:
                text = f"{header[1]}  {_dotted(keys[len(own) :])} = {_value(value)}"
                if number < len(self._lines):
                    yield {"number": number + 1, "before": "", "after": text + self._newline}
                else:
                    yield {"number": number, "before": header[0], "after": header[0] + self._newline + text}

    @cached_property
    def _lines(self) -> list[tuple[int, str]]:
        return list(enumerate((self.content or b"").decode().split("\n"), 1))

    @property
    def _newline(self) -> str:
        return "\r\n" if b"\r\n" in (self.content or b"") else "\n"


def _nested(keys: Keys, value: Any) -> Any:
    return reduce(lambda inner, key: {key: inner}, reversed(keys), value)


def _render(keys: Keys, table: Table) -> Iterator[str]:
    yield f"[{_dotted(keys)}]"
    yield from (f"  {_dotted((key,))} = {_value(value)}" for key, value in table.items() if not isinstance(value, dict))
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _render((*keys, key), value)


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _dotted(keys: Keys) -> str:
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key) for key in keys)
