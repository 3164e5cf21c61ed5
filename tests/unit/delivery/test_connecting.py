import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.site.cluster import connect
from tests.support.fake_cluster import FakeCluster, served


def test_an_object_whose_kind_is_gone_counts_as_lost(tmp_path):
    monitor = {"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor", "metadata": {"name": "hami"}}
    with served(FakeCluster(), tmp_path, lambda: None) as kubeconfig:
        cluster = connect(str(kubeconfig), "", tmp_path / "discovery.json")
        assert (cluster.version, cluster.has(monitor)) == ("v1.34.3", False)


def test_a_server_of_another_kind_is_named(tmp_path):
    with served(other := FakeCluster(), tmp_path, lambda: None) as kubeconfig:
        other.objects["/version"] = "<html>"
        with pytest.raises(SiteError, match="not as a Kubernetes API server"):
            connect(str(kubeconfig), "", tmp_path / "discovery.json")
