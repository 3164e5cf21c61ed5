"""Adding rows up."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

Row = TypeVar("Row")
Key = TypeVar("Key")


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> defaultdict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def total(figures: Iterable[int | None]) -> int | None:
    """Of those that were measured."""
    measured = [figure for figure in figures if figure is not None]
    return sum(measured) if measured else None
