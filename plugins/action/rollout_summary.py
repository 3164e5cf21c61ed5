"""Shows what became of each node, and frees the lock."""

from dataclasses import asdict

from ..plugin_utils.action import Result
from ..plugin_utils.rollout.action import RolloutAction
from ..plugin_utils.rollout.plan import load_plan
from ..plugin_utils.rollout.spread import spread_scheduler
from ..plugin_utils.rollout.summary import needs_attention, outcome, table, verdict
from ..plugin_utils.rollout.work import NODES
from ..plugin_utils.site.snapshot import by_name
from ..plugin_utils.text import listed


class ActionModule(RolloutAction):
    def act(self) -> Result:
        if self.check_mode:
            return {"skipped": True, "msg": "Check mode cordons no node."}
        plan = load_plan(self.scratch)
        if plan.tried:
            spread_scheduler(self.work)
        rows = outcome(plan, by_name(self.cluster.items(NODES)))
        self.work.lock.release()
        self.say(*table(rows), verdict(plan, rows))
        if troubled := [row.node for row in rows if needs_attention(row)]:
            return {"failed": True, "msg": f"See to {listed(troubled)}, then run the playbook again to resume."}
        return {"nodes": [asdict(row) for row in rows]}
