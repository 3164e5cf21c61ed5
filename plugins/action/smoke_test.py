"""Runs the smoke Job. It leaves nothing behind, so it never counts as a change."""

from dataclasses import asdict

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.checks.smoke import PASSED
from ..plugin_utils.site.smoke import run_smoke, stop_on_failures
from ..plugin_utils.text import listed


class ActionModule(ControllerAction):
    def act(self) -> Result:
        if self.check_mode:
            return {"skipped": True, "msg": "Check mode runs no Job."}
        outcomes = run_smoke(self.cluster, self.settings, self.arguments.get("nodes", ()))
        stop_on_failures(outcomes)
        passed, skipped = ([one for one in outcomes if one.status == status] for status in ("passed", "skipped"))
        verdicts = []
        if skipped:
            verdicts.append(f"Skipped for lack of room: {listed(outcome.node for outcome in skipped)}.")
        if passed:
            self.say(f"On {passed[0].node}:", *(f"  {line}" for line in passed[0].log))
            verdicts.append(f"Smoke Job on {listed(outcome.node for outcome in passed)}: {PASSED}")
        self.say(verdict := " ".join(verdicts))
        return {"verdict": verdict, "nodes": [asdict(outcome) for outcome in outcomes]}
