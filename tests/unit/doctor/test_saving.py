from pathlib import Path

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.diagnosis import diagnose
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.redaction import scrubbed
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.storage import load, save
from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from tests.support import faults
from tests.support.examined import Site
from tests.support.faults import FAULTS

SECRET = "hunter2"
VARIABLES = [{"name": "PLAIN", "value": f"{SECRET}-plain"}, {"name": "DB_PASSWORD", "value": f"{SECRET}-named"}]
APPLIED = {"kubectl.kubernetes.io/last-applied-configuration": SECRET}


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "snapshot.json")


@pytest.mark.parametrize("kind", list(FAULTS)[::6])
def test_a_saved_snapshot_gives_the_same_diagnosis(kind, path):
    FAULTS[kind](site := Site())
    save(snapshot := site.snapshot(), path)
    assert diagnose(load(path), site.asked_for) == diagnose(snapshot, site.asked_for)


def test_no_secret_is_saved_wherever_it_was(path):
    site = Site()
    faults.add_operator(site, driver={"env": VARIABLES, "licensingConfig": {"token": SECRET}})
    faults.add_certificate(site, 1, 100)
    site.set_values(devicePlugin={"extraEnvs": VARIABLES})
    site.release["manifest"] = f"{{kind: Secret, metadata: {{name: extra}}, data: {{key: {SECRET}}}}}"
    site.agents["spec"]["template"]["spec"]["containers"] = [{"env": VARIABLES}]
    for item in (site.node, site.agents, site.app, site.agent, site.objects["/api/v1/namespaces/hami-system"]):
        faults.annotations(item).update(APPLIED)
    for pod in (site.app, site.agent):
        probe = {"httpGet": {"httpHeaders": [{"value": SECRET}]}}
        pod["spec"]["containers"][0] |= {"env": VARIABLES, "args": [SECRET], "livenessProbe": probe}
        pod["spec"]["ephemeralContainers"] = [{"env": VARIABLES}]
        pod["spec"]["volumes"] = [{"csi": {"volumeAttributes": {"key": SECRET}}}]
    site.crash(site.app, f"{SECRET} CUDA out of memory {SECRET}", SECRET)
    site.app["status"]["containerStatuses"][0]["lastState"]["terminated"]["message"] = SECRET
    site.add_event("Pod", site.app, "Unhealthy", f"Liveness probe failed: {SECRET}")
    site.add_event("Pod", site.app, "Failed", f'exec: "{SECRET}-plain": not found')
    site.crash(site.agent, f"cannot log in with {SECRET}-named", f"proxy http://me:{SECRET}@proxy refused")
    save(site.snapshot(), path)
    assert SECRET not in Path(path).read_text()
    assert Path(path).stat().st_mode & 0o077 == 0
    assert diagnose(load(path)).findings[-1].id == "pod-out-of-memory"


@pytest.mark.parametrize(
    "text",
    [
        *("https://me:{}@host/v2", "Authorization: Bearer {}abcdefgh", "--password={} --next", "api_key = '{}'"),
        *('{{"auth": "{}"}}', "GET /blob?X-Amz-Signature={}&more", "token: {}"),
    ],
)
def test_credentials_in_messages_are_removed(text):
    assert SECRET not in scrubbed(text.format(SECRET))


@pytest.mark.parametrize(
    "text",
    [
        "failed to fetch anonymous token: unexpected status: 401 Unauthorized",
        "no basic auth credentials",
        "ours@sha256:ab",
    ],
)
def test_messages_about_credentials_stay_readable(text):
    assert scrubbed(text) == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        ("", "is not a snapshot"),
        ("[]", "is not a snapshot"),
        ('{"format": "hami.gpu diagnosis", "version": 1}', "is not a snapshot"),
        ('{"format": "hami.gpu snapshot", "version": 2}', "Upgrade this collection"),
        ('{"format": "hami.gpu snapshot", "version": 1, "snapshot": {"hosts": 3}}', "is not a snapshot"),
        ('{"format": "hami.gpu snapshot", "version": 1, "snapshot": {"pods": [{}]}}', "is not a snapshot"),
    ],
)
def test_a_file_that_is_no_snapshot_is_refused(content, message, path):
    if content is not None:
        Path(path).write_text(content)
    with pytest.raises(SiteError, match=message):
        load(path)


def test_saving_replaces_only_a_snapshot(path, tmp_path):
    snapshot = Site().snapshot()
    save(snapshot, path)
    save(snapshot, path)
    Path(path).write_text("my notes")
    for target in (path, str(tmp_path), f"{tmp_path}/absent/file"):
        with pytest.raises(SiteError, match="Name a"):
            save(snapshot, target)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my notes"]


def test_a_snapshot_of_version_1_goes_on_opening():
    """The file is never to be written again."""
    found = [problem.id for problem in diagnose(load(str(Path(__file__).with_name("snapshot-1.json")))).findings]
    assert found == ["runtime-overwritten", "cdi-spec-stale", "certificate-expiring", "pod-out-of-memory"]
