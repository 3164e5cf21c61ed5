"""Checks that GPU sharing can be removed, removes the release, and hands each host its work."""

from ..plugin_utils.action import Result
from ..plugin_utils.checks.finding import stop_on
from ..plugin_utils.lock_keeper import hold_lock, lock_of_run
from ..plugin_utils.surveying import SurveyingAction
from ..plugin_utils.uninstall.finish import restorations
from ..plugin_utils.uninstall.plan import Removal, check_removal, describe_removal, plan_removal
from ..plugin_utils.uninstall.withdrawal import Withdrawal


class ActionModule(SurveyingAction):
    def act(self) -> Result:
        removal = plan_removal(self.cluster, self.survey)
        stop_on(check_removal(removal))
        if not removal.is_due:
            self.say(f"Nothing to remove: hami.gpu is not installed in {self.settings.namespace}.")
            return {"is_due": False, "hosts": {}}
        self.say("Plan:", *(f"- {step}" for step in describe_removal(removal)))
        if self.check_mode:
            staying = self.survey.cluster.workloads if removal.choices.uninstall_gpu_pods == "leave" else ()
            held = sorted({pod["spec"]["nodeName"] for pod in removal.gpu_pods(staying)})
        else:
            hold_lock(lock_of_run(self.cluster, self.scratch), self.settings, self.say)
            held = Withdrawal(self.cluster, removal, self.say).run()
        hosts = removal.work_of_hosts(held)
        return {
            "changed": bool(removal.survey.cluster.release) or removal.is_migrating or self.check_mode,
            "diff": self._diffs(removal, held),
            "is_due": True,
            "held": held,
            "hosts": hosts,
            "nodes": {host: self.survey.node_of_host[host] for host in hosts},
        }

    def _diffs(self, removal: Removal, held: list[str]) -> list[Result]:
        cluster = removal.survey.cluster
        objects = cluster.release.objects if cluster.release else []
        before, after = [f"{item['kind']} {item['metadata']['name']}\n" for item in objects], []
        for name, change in restorations(cluster.nodes, removal.entries, held).items():
            labels = cluster.nodes[name]["metadata"].get("labels", {})
            before += [f"Node {name}: annotation {key}\n" for key in change.annotations]
            before += [f"Node {name}: label {key}={labels[key]}\n" for key in change.labels if key in labels]
            after += [
                f"Node {name}: label {key}={value}\n" for key, value in change.labels.items() if value is not None
            ]
        return [
            {"before_header": "cluster", "after_header": "cluster", "before": "".join(before), "after": "".join(after)}
        ]
