import csv
import json
from dataclasses import replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.report.files import write_report
from tests.support.objects import T4
from tests.support.report import metrics, node, report_of, tenant


def rows_of(folder, table, **dialect):
    with (folder / f"report-{table}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **dialect))


def test_json_and_csv_hold_the_same_tables(tmp_path):
    seen = tenant("seen", "a", 15000)
    write_report(report_of([node("a", T4), node("b", T4)], [seen], a=metrics((seen, 10))), tmp_path / "new")
    document = json.loads((tmp_path / "new/report.json").read_text())
    assert (document["version"], document["taken_at"]) == (1, "2027-01-15T08:00:00+00:00")
    assert [card["used_mib"] for card in document["cards"]] == [10, None]
    document["totals"] = [document["totals"]]
    for table in ("totals", "findings", "sizes", "stranded", "namespaces", "nodes", "cards", "slices"):
        cells = [["not measured" if cell is None else str(cell) for cell in row.values()] for row in document[table]]
        assert rows_of(tmp_path / "new", table) == [list(document[table][0]), *cells]


@pytest.mark.parametrize(
    "text",
    ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "a;=1+1", 'a;"=1', "a\n=1", "007", "1e5", "2024-01", "mar-1"],
)
def test_text_stays_text_in_a_spreadsheet(tmp_path, text):
    write_report(report_of([node("a", replace(T4, model=text))]), tmp_path)
    header, row = rows_of(tmp_path, "cards")
    cell = row[header.index("model")]
    assert cell != text == cell.replace("'", "")
    for delimiter in ",;\t":
        cells = [cell for row in rows_of(tmp_path, "cards", delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
    assert json.loads((tmp_path / "report.json").read_text())["cards"][0]["model"] == text


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(SiteError, match=r"file.*Set hami_report_dir"):
        write_report(report_of([node("a", T4)]), tmp_path / "file")
    assert (tmp_path / "file").read_text() == "mine"


@pytest.mark.parametrize("name", ["report.html", "report.json"])
def test_an_earlier_report_is_replaced_and_another_file_is_not(tmp_path, name):
    write_report(report_of([node("first", T4)]), tmp_path)
    write_report(report_of([node("second", T4)]), tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.raises(SiteError, match=f"{name} exists"):
        write_report(report_of([node("third", T4)]), tmp_path)
    assert ((tmp_path / name).read_text(), rows_of(tmp_path, "nodes")[1][0]) == ("mine", "second")
