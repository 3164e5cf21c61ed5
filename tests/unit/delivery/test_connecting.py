import base64
import json

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.site.cluster import connect
from tests.support.fake_cluster import FakeCluster, served
from tests.support.playing import play


def test_an_object_whose_kind_is_gone_counts_as_lost(tmp_path):
    monitor = {"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor", "metadata": {"name": "hami"}}
    with served(FakeCluster(), tmp_path, lambda: None) as kubeconfig:
        cluster = connect(str(kubeconfig), "", tmp_path)
        assert (cluster.version, cluster.has(monitor)) == ("v1.34.3", False)


def test_a_server_of_another_kind_is_named(tmp_path):
    with served(other := FakeCluster(), tmp_path, lambda: None) as kubeconfig:
        other.objects["/version"] = "<html>"
        with pytest.raises(SiteError, match="not as a Kubernetes API server"):
            connect(str(kubeconfig), "", tmp_path)


@pytest.mark.parametrize("source", ["embedded", "program"])
def test_a_run_leaves_no_copy_of_the_credentials(tmp_path, monkeypatch, source):
    encoded = base64.b64encode(b"secret").decode()
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
    printed = json.dumps(credential | {"status": {"clientCertificateData": "secret", "clientKeyData": "secret key"}})
    users = {
        "embedded": {"client-certificate-data": encoded, "client-key-data": encoded},
        "program": {"exec": {"apiVersion": credential["apiVersion"], "command": "echo", "args": [printed]}},
    }
    (folder := tmp_path / "temporary").mkdir()
    for name in ("TMPDIR", "ANSIBLE_LOCAL_TEMP"):
        monkeypatch.setenv(name, str(folder))
    with served(FakeCluster(), tmp_path, lambda: None) as kubeconfig:
        config = json.loads(kubeconfig.read_text().replace("http:", "https:"))
        config["users"] = [{"name": "admin", "user": users[source]}]
        config["contexts"][0]["context"]["user"] = "admin"
        kubeconfig.write_text(json.dumps(config))
        done = play("smoke", tmp_path, hami_kubeconfig=str(kubeconfig))
    assert done.says("cannot be reached: [SSL]"), done.output  # So the made-up certificate was read.
    assert list(folder.iterdir()) == []
