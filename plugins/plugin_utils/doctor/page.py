"""Prints docs/troubleshooting.md, from the catalogue."""

import re
from collections.abc import Iterator
from itertools import groupby

from .catalogue import Kind, catalogue

COMMAND = f"PYTHONPATH=collections .venv/bin/python -m {__package__}.page > docs/troubleshooting.md"
_INTRODUCTION = f"""<!-- Generated from plugins/plugin_utils/doctor/catalogue.yml by: {COMMAND} -->
# Troubleshooting

Run [`hami.gpu.doctor`](doctor.md) first: it makes every check on this page, and fills in the names in the fixes. An
error fails its run, and a warning does not.

## By symptom

Where a symptom has several findings, they are in the order in which to rule them out.

| You see | Finding |
|---|---|"""


def page() -> str:
    return "\n".join(_lines()) + "\n"


def _lines() -> Iterator[str]:
    yield _INTRODUCTION
    kinds_of: dict[str, list[str]] = {}
    for kind in catalogue().values():
        for symptom in (*(f"`{text}`" for text in kind.texts), *kind.shows_as):
            kinds_of.setdefault(symptom, []).append(f"[{kind.id}](#{kind.layer})")
    for symptom in sorted(kinds_of, key=lambda text: text.lstrip("`").lower()):
        yield _row(symptom, ", ".join(kinds_of[symptom]))
    for layer, kinds in groupby(catalogue().values(), lambda kind: kind.layer):
        yield f"\n## {'CDI' if layer == 'cdi' else layer.capitalize()}\n"
        yield "| Finding | Meaning | Fix |\n|---|---|---|"
        yield from map(_entry, kinds)


def _entry(kind: Kind) -> str:
    fix = re.sub(r"\{(\w+)\}", lambda name: name[1].upper(), kind.fix)
    return _row(f"`{kind.id}`{' (warning)' * kind.is_warning}", kind.means, fix)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    print(page(), end="")
