"""What a converged `site` asks of the API server does not grow with the nodes."""

from ansible_collections.hami.gpu.plugins.plugin_utils.plan.site import plan_site
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.values import effective
from ansible_collections.hami.gpu.plugins.plugin_utils.site.readiness import wait_until_ready
from ansible_collections.hami.gpu.plugins.plugin_utils.site.smoke import run_smoke
from tests.support.released_cluster import SETTINGS, ReleasedCluster
from tests.support.site import DEFAULTS, SOURCES, findings


def reads_of_a_run(nodes):
    cluster = ReleasedCluster(nodes)
    survey = cluster.survey()
    assert findings(survey) == []
    plan = plan_site(survey, SOURCES)
    wait_until_ready(cluster, SETTINGS, effective(DEFAULTS, plan.release.values), plan.gpu_nodes, print)
    assert [outcome.status for outcome in run_smoke(cluster, SETTINGS, plan.gpu_nodes)] == ["passed"] * nodes
    return cluster.reads


def test_two_hundred_nodes_take_the_same_reads_as_sixty(clock):
    reads = reads_of_a_run(60)  # A few nodes are read one by one.
    assert reads_of_a_run(200) == reads
    assert "/api/v1/pods" not in reads, "listing every pod of the cluster grows with it"
