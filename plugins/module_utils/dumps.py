"""Reading the TOML that a runtime prints of itself. Nodes may have no TOML parser, and this text is regular."""

from __future__ import annotations

import re

Tables = dict[tuple[str, ...], dict[str, str]]


def read_dump(dump: str) -> Tables:
    """Each table's values as text. A list that spans lines reads as its opening bracket."""
    tables: Tables = {}
    table = tables.setdefault((), {})
    for line in map(str.strip, dump.splitlines()):
        if line.startswith("[") and line.endswith("]"):
            table = tables.setdefault(key_path(line[1:-1]), {})
        elif setting := re.fullmatch(r"""(\w+) = (["']?)(.*)\2""", line):
            table[setting[1]] = setting[3]
    return tables


def key_path(dotted: str) -> tuple[str, ...]:
    return tuple(key.strip("\"'") for key in re.findall(r""""[^"]*"|'[^']*'|[\w-]+""", dotted))


def children(tables: Tables, *parent: str) -> dict[str, dict[str, str]]:
    return {keys[-1]: table for keys, table in tables.items() if keys[:-1] == parent}
