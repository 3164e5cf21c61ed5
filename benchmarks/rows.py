"""A benchmark's result, and how results are shown."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    measure: str
    value: float
    peer: float | None = None
    target: str = "none"
    met: bool | None = None  # None when there is no target, or it needs a peer that was not given


def format_table(rows: Sequence[Row]) -> str:
    verdicts = {True: "yes", False: "NO", None: "-"}
    cells = [("Measure", "Value", "Peer", "Target", "Met")]
    cells += [
        (
            row.measure,
            f"{row.value:,.1f}",
            "-" if row.peer is None else f"{row.peer:,.1f}",
            row.target,
            verdicts[row.met],
        )
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, "<>><<", widths, strict=True)).rstrip()
        for line in cells
    )
