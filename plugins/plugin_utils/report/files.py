"""The files of a report."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_args

from ..errors import SiteError
from .page import render_page
from .tables import FORMAT, FORMAT_VERSION, NOT_MEASURED, Report, Totals

PAGE, DOCUMENT = "report.html", "report.json"
# Spreadsheets in many locales start a cell after a semicolon or a tab, even between quotes.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])""")  # noqa: RUF001
# Names such as 007, 1e5, 2024-01 and true, which a spreadsheet would turn into something else.
_VALUE = re.compile(r"\d[\d.,:/e-]*|true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-?\d+", re.IGNORECASE)


def write_report(report: Report, folder: Path) -> None:
    files = dict(render_files(report))  # First, so that a failure leaves the last report whole.
    try:
        for path in (folder / PAGE, folder / DOCUMENT):
            if path.exists() and (content := path.read_bytes()) and f'"{FORMAT}"'.encode() not in content[:200]:
                raise SiteError(f"{path} exists and is no {FORMAT}. Set hami_report_dir to another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise SiteError(f"The report cannot be written: {error}. Set hami_report_dir to a folder of yours.") from error


def render_files(report: Report) -> Iterator[tuple[str, bytes]]:
    yield PAGE, render_page(report).encode(errors="replace")
    document = {"format": FORMAT, "version": FORMAT_VERSION, **_cells(report)}
    yield DOCUMENT, json.dumps(document, default=_cells).encode() + b"\n"
    yield "report-totals.csv", _csv(Totals, [report.totals])
    for table in fields(report):
        for row_type in filter(is_dataclass, get_args(table.type)):
            yield f"report-{table.name}.csv", _csv(row_type, getattr(report, table.name))


def _cells(row: Any) -> dict[str, Any]:
    return {column.name: getattr(row, column.name) for column in fields(row)}


def _csv(row_type: Any, rows: Iterable[object]) -> bytes:
    """With a byte order mark, without which Excel misreads UTF-8."""
    text, columns = io.StringIO(), [column.name for column in fields(row_type)]
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(getattr(row, column)) for column in columns] for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: str | int | None) -> str | int:
    if not isinstance(value, str):
        return NOT_MEASURED if value is None else value
    return f"'{value}" if _VALUE.fullmatch(value) else _FORMULA.sub(r"\1'", value)
