"""A cluster in memory that has our release, and counts its reads."""

from copy import deepcopy

from ansible_collections.hami.gpu.plugins.plugin_utils.checks.smoke import CONTAINER, CORE_SHARE, MEMORY_MIB, PASSED
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.site import plan_site
from ansible_collections.hami.gpu.plugins.plugin_utils.plan.survey import Survey
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings
from ansible_collections.hami.gpu.plugins.plugin_utils.site.snapshot import AGENT, SCHEDULER, take_snapshot
from benchmarks.api_rules import release_data
from hami.model.grants import Slice
from tests.support.fake_cluster import FakeCluster
from tests.support.objects import T4, node, pod
from tests.support.site import DEFAULTS, REGISTRY, SOURCES

SETTINGS = read_settings(REGISTRY)
HOME, APPS = "/api/v1/namespaces/hami-system", "/apis/apps/v1/namespaces/hami-system"
ROLLED_OUT = ("replicas", "updatedReplicas", "availableReplicas", "desiredNumberScheduled", "updatedNumberScheduled")


class ReleasedCluster(FakeCluster):
    """Every smoke Job passes at once."""

    def __init__(self, nodes):
        super().__init__()
        self.reads, self.smoke_pods = [], []
        status = dict.fromkeys(("observedGeneration", *ROLLED_OUT), 1)
        for kind, name in (("deployments", SCHEDULER), ("daemonsets", AGENT)):
            self.put(f"{APPS}/{kind}", {"metadata": {"name": name, "generation": 1}, "status": status})
        for name in (f"n{number}" for number in range(nodes)):
            self.put("/api/v1/nodes", node(name, T4, labels={"gpu": "on"}))
            agent = pod(f"agent-{name}", labels={"app.kubernetes.io/component": AGENT}, nodeName=name)
            self.put(f"{HOME}/pods", agent)["status"]["conditions"] = [{"type": "Ready", "status": "True"}]
        self.put("/apis/node.k8s.io/v1/runtimeclasses", {"metadata": {"name": "nvidia"}, "handler": "nvidia"})
        self.values = plan_site(self.survey(), SOURCES).release.values
        chart = {"metadata": {"name": "hami-gpu"}, "values": DEFAULTS}
        data = release_data({"version": 1, "chart": chart, "info": {"status": "deployed"}, "config": self.values})
        self.put(
            f"{HOME}/secrets",
            {"metadata": {"name": "release", "labels": {"version": "1", "status": "deployed"}}, "data": data},
        )
        self.reads.clear()

    def survey(self):
        return Survey(SETTINGS, take_snapshot(self, SETTINGS.namespace), {}, DEFAULTS)

    def items(self, path, label_selector="", **_):
        self.reads.append(path)
        return deepcopy(self.smoke_pods) if "smoke" in label_selector else super().items(path)

    def on_get(self, path, body, options):
        self.reads.append(path)
        return super().on_get(path, body, options)

    def on_post(self, path, body, options):
        if options.get("dry_run"):
            return {"spec": {"schedulerName": SCHEDULER}}
        spec = body["spec"]["template"]["spec"]
        terms = spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
        (name,) = terms[0]["matchFields"][0]["values"]
        passed = pod(
            name,
            *spec["containers"],
            labels={"batch.kubernetes.io/controller-uid": name},
            grant={CONTAINER: (Slice(T4.uuid, MEMORY_MIB, CORE_SHARE),)},
            phase="Succeeded",
            nodeName=name,
            schedulerName=SCHEDULER,
            runtimeClassName=self.values["devicePlugin"]["runtimeClassName"],
        )
        passed["metadata"]["namespace"] = SETTINGS.namespace
        passed["status"]["containerStatuses"] = [{"state": {"terminated": {"message": f"cards: {T4.uuid}\n{PASSED}"}}}]
        self.smoke_pods.append(passed)
        return {"metadata": {"uid": name}}

    def on_delete(self, path, body, options):
        self.smoke_pods.clear()
