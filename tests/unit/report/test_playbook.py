"""The playbook, on a saved snapshot and with no cluster."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.storage import save
from ansible_collections.hami.gpu.plugins.plugin_utils.paths import ROOT
from tests.support.objects import T4
from tests.support.report import node, snapshot_of, tenant


@pytest.fixture
def report(tmp_path):
    save(snapshot_of([node("a", T4)], [tenant("{{ 7 * 7 }}", "a", 4000)]), str(tmp_path / "saved.json"))

    def run(*arguments):
        command = [
            Path(sys.executable).with_name("ansible-playbook"),
            "hami.gpu.report",
            "-i",
            "localhost,",
            *arguments,
        ]
        environment = os.environ | {"ANSIBLE_CONFIG": str(ROOT / "ansible.cfg"), "KUBECONFIG": str(tmp_path / "none")}
        return subprocess.run(command, cwd=tmp_path, env=environment, input="", capture_output=True, text=True)

    return run


def test_a_saved_snapshot_gives_a_report_without_use(report, tmp_path):
    done = report("-e", "hami_snapshot=saved.json hami_report_sizes=gpumem=5000")
    assert "Room for 2 more pods of 5,000 MiB" in done.stdout, done.stdout + done.stderr
    document = json.loads((tmp_path / "hami-report/report.json").read_text())
    assert [(row["pod"], row["used_mib"]) for row in document["slices"]] == [("{{ 7 * 7 }}", None)]
    assert "a saved snapshot holds no use" in (tmp_path / "hami-report/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [(["--check", "-e", "hami_snapshot=saved.json"], 0, "Check mode writes no file"), ([], 2, "No report was written")],
)
def test_neither_check_mode_nor_an_unreadable_cluster_writes_a_file(report, tmp_path, arguments, status, said):
    done = report(*arguments)
    assert (done.returncode, said in done.stdout, (tmp_path / "hami-report").exists()) == (status, True, False)
