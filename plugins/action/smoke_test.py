"""Runs the smoke Job. It leaves nothing behind, so it never counts as a change."""

from dataclasses import asdict

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.checks.smoke import PASSED
from ..plugin_utils.errors import SiteError
from ..plugin_utils.site.smoke import run_smoke
from ..plugin_utils.text import listed

_MOST_EXPLAINED = 3


class ActionModule(ControllerAction):
    def act(self) -> Result:
        if self.check_mode:
            return {"skipped": True, "msg": "Check mode runs no Job."}
        outcomes = run_smoke(self.cluster, self.settings, self.arguments.get("nodes", ()))
        passed, failed, skipped = (
            [outcome for outcome in outcomes if outcome.status == status] for status in ("passed", "failed", "skipped")
        )
        if failed:
            details = [line for outcome in failed[:_MOST_EXPLAINED] for line in outcome.explanation]
            raise SiteError("\n".join([f"The smoke Job failed on {listed(item.node for item in failed)}.", *details]))
        verdicts = []
        if skipped:
            verdicts.append(f"Skipped for lack of room: {listed(outcome.node for outcome in skipped)}.")
        if passed:
            self.say(f"On {passed[0].node}:", *(f"  {line}" for line in passed[0].log))
            verdicts.append(f"Smoke Job on {listed(outcome.node for outcome in passed)}: {PASSED}")
        self.say(verdict := " ".join(verdicts))
        return {"verdict": verdict, "nodes": [asdict(outcome) for outcome in outcomes]}
