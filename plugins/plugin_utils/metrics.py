"""Reading the metrics that our own programs serve."""

import re
from collections.abc import Collection, Iterator

_SAMPLE = re.compile(r"^(hami_\w+)\{(.*)\} (\d[\d.e+-]*)$", re.MULTILINE)
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def samples_of(text: str, names: Collection[str]) -> Iterator[tuple[str, dict[str, str], float]]:
    """The name, labels and value of each."""
    for name, labels, value in _SAMPLE.findall(text):
        if name in names:
            yield name, dict(_LABEL.findall(labels)), float(value)
