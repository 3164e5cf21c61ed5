"""The report as one HTML page that needs nothing else."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path

import jinja2

from ..doctor.diagnosis import Problem
from ..grouping import grouped
from ..text import counted, listed
from .tables import FORMAT, NOT_MEASURED, Report, total
from .units import compute_text, percent_text, size_text, use_text

_FILES = Path(__file__).parent / "web"
_PAGE_SIZE = 12  # Nodes drawn at first. A larger cluster also gets a map.
_COLOURS = 7


def render_page(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FILES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "size": size_text,
        "use": use_text,
        "compute": compute_text,
        "percent": percent_text,
        "number": lambda number: NOT_MEASURED if number is None else f"{number:,}",
        "share_of": lambda part, whole: round(100 * min(1, part / whole), 2) if part and whole else 0,
        "counted": lambda number, noun: counted(number, noun).replace(str(number), f"{number:,}"),
        "listed": listed,
        "total": total,
    }
    script = (_FILES / "report.js").read_text()
    largest = sorted((row for row in report.namespaces if row.granted_mib), key=lambda row: -row.granted_mib)
    return environment.get_template("report.html").render(
        report=report,
        generator=FORMAT,
        style=(_FILES / "report.css").read_text(),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        colours={row.namespace: 1 + place % _COLOURS for place, row in enumerate(largest)},
        colours_repeat=len(largest) > _COLOURS,
        findings=_by_kind_and_wording(row for row in report.findings if not row.follows),
        consequences=grouped(report.findings, lambda row: row.follows),
        findings_on=grouped(report.findings, lambda row: row.node),
        cards_on=grouped(report.cards, lambda row: row.node),
        card_indexes={(row.node, row.uuid): row.index for row in report.cards},
        troubled=_troubled_nodes(report),
        page_size=_PAGE_SIZE,
        slices_of=grouped(report.slices, lambda row: row.node),
        slices_on=grouped(report.slices, lambda row: (row.node, row.uuid)),
    )


def _by_kind_and_wording(findings: Iterable[Problem]) -> list[list[list[Problem]]]:
    """One fault on two hundred nodes is told once."""
    kinds = grouped(findings, lambda row: row.id).values()
    return [list(grouped(rows, lambda row: (row.evidence, row.fix)).values()) for rows in kinds]


def _troubled_nodes(report: Report) -> set[str]:
    return {
        *(row.node for row in report.findings),
        *(row.node for row in report.nodes if row.state),
        *(row.node for row in report.slices if row.over_mib),
    }
