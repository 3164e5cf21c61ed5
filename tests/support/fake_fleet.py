"""A cluster of GPU nodes for rollouts: cordons have owners, budgets hold pods, and the agent obeys its label."""

from ansible_collections.hami.gpu.plugins.plugin_utils.lock import Lock
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.batch import begin_batch
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.inventory import Inventory
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.options import read_options
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.outlook import Census
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.planning import make_plan
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.procedure import Procedure
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.scope import Scope
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.state import PAUSE_LABEL, read_state
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.summary import outcome
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.work import NODES, Work
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings
from ansible_collections.hami.gpu.plugins.plugin_utils.site.cluster import ApiRefusal
from hami.model.budgets import read_budget
from hami.model.grants import Slice
from hami.model.pods import read_pod
from tests.support import objects
from tests.support.fake_cluster import FakeCluster


class Fleet(FakeCluster):
    def __init__(self, clock, count):
        super().__init__()
        self.clock, self.said = clock, []
        self.nodes = {f"n{n}": self.put(NODES, objects.node(f"n{n}", objects.T4)) for n in range(1, count + 1)}
        for node in self.nodes.values():
            node["status"]["allocatable"]["pods"] = "110"
        clock.watchers.append(self._stop_paused_agents)

    def add_pod(self, name, node, *, owner="ReplicaSet", mib=0, namespace="team", labels=None, **spec):
        container = objects.container(gpu=1, gpumem=mib) if mib else objects.container()
        grant = {"main": (Slice(objects.T4.uuid, mib, 0),)} if mib else None
        pod = objects.pod(name, container, nodeName=node, phase="Running", labels=labels, grant=grant, **spec)
        reference = {"apiVersion": "batch/v1", "kind": owner, "name": name, "uid": f"of-{name}", "controller": True}
        pod["metadata"] |= {"namespace": namespace, "ownerReferences": [reference] if owner else []}
        return self.put(f"/api/v1/namespaces/{namespace}/pods", pod)

    def add_budget(self, name, allowed, healthy=2, expected=2, **labels):
        budget = objects.budget(name, allowed, **labels)
        budget["status"] |= {"currentHealthy": healthy, "desiredHealthy": 2, "expectedPods": expected}
        return self.put("/apis/policy/v1/namespaces/team/poddisruptionbudgets", budget)

    @property
    def pods(self):
        return {pod["metadata"]["name"] for pod in self.items("/api/v1/pods")}

    @property
    def cordoned(self):
        return [name for name, node in self.nodes.items() if node["spec"].get("unschedulable")]

    def state(self, name):
        return read_state(self.nodes[name])

    def kubectl_cordon(self, name, wanted=True):
        self.request("PATCH", f"{NODES}/{name}", {"spec": {"unschedulable": wanted or None}}, field_manager="kubectl")

    def on_get(self, path, body, options):
        if "limit" in options:
            return {"metadata": {"remainingItemCount": len(self.nodes) - options["limit"]}}
        return super().on_get(path, body, options)

    def on_patch(self, path, body, options):
        before = self.objects[path].get("spec", {}).get("unschedulable")
        item = super().on_patch(path, body, options)
        if item.get("spec", {}).get("unschedulable") != before:
            owner = {"manager": options["field_manager"], "fieldsV1": {"f:spec": {"f:unschedulable": {}}}}
            item["metadata"]["managedFields"] = [] if before else [owner]
        return item

    def on_post(self, path, body, options):
        if not path.endswith("/eviction"):
            return super().on_post(path, body, options)
        pod = read_pod(self.on_get(path := path.removesuffix("/eviction"), None, options))
        budgets = map(read_budget, self.items("/apis/policy/v1/poddisruptionbudgets"))
        if any(budget.covers(pod) and not budget.allowed for budget in budgets):
            raise ApiRefusal(429, "Cannot evict pod as it would violate the pod's disruption budget.")
        return {} if options.get("dry_run") else self.objects.pop(path)

    def _stop_paused_agents(self):
        for name, node in self.nodes.items():
            if PAUSE_LABEL in node["metadata"]["labels"]:
                self.objects.pop(f"/api/v1/namespaces/hami-system/pods/agent-{name}", None)

    def look(self, name, **changes):
        """As the module driver_state sees it."""
        boot_id = self.nodes[name]["status"]["nodeInfo"]["bootID"]
        users = {"stale": [], "host_holders": [], "pod_holders": [], "reboot_required": False}
        return {"boot_id": boot_id, "driver_version": "580", "driver_problem": "", **users, **changes}

    def reboot(self, name):
        self.nodes[name]["status"]["nodeInfo"]["bootID"] += "+"


class Run:
    """One run of the playbook, taken a step at a time."""

    def __init__(self, fleet, window=None, scope=None, inventory=None, undo=(), **variables):
        variables = {f"hami_rollout_{name}": value for name, value in variables.items()}
        settings = read_settings(variables)
        lock = Lock(fleet, "test")
        lock.take(print)
        self.fleet = fleet
        self.work = Work(fleet, settings, read_options(settings), lock, lambda *lines: fleet.said.extend(lines))
        self.census = Census(self.work)
        self.plan = make_plan(
            scope or Scope("driver", list(fleet.nodes)),
            inventory or Inventory({name: name for name in fleet.nodes}, {}),
            self.census,
            window and fleet.clock.now + window,
            undo,
        )

    def begin(self):
        size = self.plan.batch_size if self.plan.tried else 1
        return [target.node for target in begin_batch(self.work, self.plan, self.plan.waiting_hosts[:size])]

    def on(self, name):
        return Procedure(self.work, self.plan, next(target for target in self.plan.targets if target.node == name))

    def change(self, name):
        """Up to the checks."""
        if self.on(name).drain()["needs_change"]:
            self.on(name).change(self.fleet.look(name))
        if self.on(name).decide_reboot(self.fleet.look(name))["reboots"]:
            self.fleet.reboot(name)

    def all(self, seconds=60, failing=()):
        """Returns the batches."""
        batches = []
        while self.plan.waiting_hosts:
            if batch := self.begin():
                batches.append(batch)
                self.fleet.clock.sleep(seconds)
            for name in batch:
                self.change(name)
                if name in failing:
                    self.on(name).fail("The smoke Job failed")
                else:
                    self.on(name).check(self.fleet.look(name))
        return batches

    @property
    def rows(self):
        return {row.node: row for row in outcome(self.plan, self.fleet.nodes)}

    @property
    def results(self):
        return {name: row.result for name, row in self.rows.items()}
