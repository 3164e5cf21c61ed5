"""The report in a few lines, for the terminal."""

from collections.abc import Iterator

from ..text import counted
from .tables import Report
from .units import size_text


def summary_lines(report: Report) -> Iterator[str]:
    totals = report.totals
    yield (
        f"{counted(totals.cards, 'card')} with {size_text(totals.memory_mib)}: "
        f"{size_text(totals.granted_mib)} granted, {size_text(totals.free_mib)} free, "
        f"{size_text(totals.stranded_mib)} stranded. Used by pods: {size_text(totals.used_mib)}."
    )
    if totals.unmeasured_nodes:
        yield f"Use was not measured on {counted(totals.unmeasured_nodes, 'node')}."
    yield from (f"Room for {counted(row.more_fit, 'more pod')} of {row.size}" for row in report.sizes)
    yield f"Doctor has {counted(sum(not row.follows for row in report.findings), 'finding')}."
