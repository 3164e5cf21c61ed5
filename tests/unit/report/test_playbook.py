"""The playbook, on a saved snapshot and with no cluster."""

import json
from functools import partial

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.storage import save
from tests.support.objects import T4
from tests.support.playing import play
from tests.support.report import node, snapshot_of, tenant


@pytest.fixture
def report(tmp_path):
    save(snapshot_of([node("a", T4)], [tenant("{{ 7 * 7 }}", "a", 4000)]), str(tmp_path / "saved.json"))
    return partial(play, "report", tmp_path)


def test_a_saved_snapshot_gives_a_report_without_use(report, tmp_path):
    done = report("-e", "hami_snapshot=saved.json hami_report_sizes=gpumem=5000")
    assert "Room for 2 more pods of 5,000 MiB" in done.output, done.output
    document = json.loads((tmp_path / "hami-report/report.json").read_text())
    assert [(row["pod"], row["used_mib"]) for row in document["slices"]] == [("{{ 7 * 7 }}", None)]
    assert "a saved snapshot holds no use" in (tmp_path / "hami-report/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [(["--check", "-e", "hami_snapshot=saved.json"], 0, "Check mode writes no file"), ([], 2, "No report was written")],
)
def test_neither_check_mode_nor_an_unreadable_cluster_writes_a_file(report, tmp_path, arguments, status, said):
    done = report(*arguments)
    assert (done.status, said in done.output, (tmp_path / "hami-report").exists()) == (status, True, False)
