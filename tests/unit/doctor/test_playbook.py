"""The playbook itself, on saved snapshots."""

import json

from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.storage import save
from tests.support.examined import Site
from tests.support.playing import play


def test_an_error_fails_the_run_and_is_written_as_json_with_its_text_untouched(tmp_path):
    site = Site()
    site.crash(site.agent, "{{ 6 * 7 }} went wrong")
    save(site.snapshot(), str(tmp_path / "snapshot.json"))
    done = play("doctor", tmp_path, hami_snapshot="snapshot.json", hami_doctor_json="findings.json")
    document = json.loads((tmp_path / "findings.json").read_text())
    assert (done.status, document["broken"]) == (2, True)
    assert [(one["id"], one["node"], one["evidence"]) for one in document["findings"]] == [
        ("agent-failing", "n1", "{{ 6 * 7 }} went wrong")
    ]
    assert "hami-system/agent-n1: {{ 6 * 7 }} went wrong" in done.output


def test_a_pod_is_named_with_its_namespace(tmp_path):
    done = play("doctor", tmp_path, hami_pod="app")
    assert done.status == 2 and "Write it as namespace/name" in done.output
