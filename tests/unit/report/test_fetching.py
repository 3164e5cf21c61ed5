import threading
from types import SimpleNamespace

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.report.fetching import fetch_metrics
from ansible_collections.hami.gpu.plugins.plugin_utils.site.cluster import ApiRefusal
from tests.support.objects import node, pod


def fetch(request, names, seconds=30):
    agents = [pod(name, nodeName=name, phase="Pending" if name == "starting" else "Running") for name in names]
    nodes = {name: node(name, ready=name != "down") for name in names}
    return fetch_metrics(SimpleNamespace(request=request), agents, nodes, seconds)


def test_agents_are_asked_together_and_each_has_a_time_limit():
    everyone = threading.Barrier(8, timeout=60)

    def request(method, path, seconds):
        everyone.wait()
        return f"{method} {path} {seconds}".encode()

    answers = fetch(request, "abcdefgh", seconds=600)
    assert answers.metrics["c"] == "GET /api/v1/namespaces/team/pods/c:9394/proxy/metrics 10"


def test_each_silence_has_its_reason():
    errors = {"denied": ApiRefusal(403, ""), "refusing": ApiRefusal(503, ""), "hung": SiteError()}

    def request(method, path, seconds):
        raise errors[path.split("/")[6].partition(":")[0]]

    names = [*errors, "down", "starting"]
    assert list(map(fetch(request, names).why_incomplete, names)) == [
        "the kubeconfig may not get pods/proxy",
        "its agent is unreachable",
        "its agent did not answer in time",
        *["no agent is running there"] * 2,
    ]


def test_nobody_is_asked_once_the_time_is_up():
    assert "hami_report_seconds ran out" in fetch(None, "a", seconds=0).why_incomplete("a")
