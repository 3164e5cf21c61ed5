"""Restores the cluster's own objects, removes the record, and says what stays."""

from collections.abc import Iterator

from ..plugin_utils.action import ControllerAction, Result
from ..plugin_utils.uninstall.finish import Finish


class ActionModule(ControllerAction):
    def act(self) -> Result:
        removal = self.arguments["removal"]
        if self.check_mode or not removal["is_due"]:
            return {"skipped": True, "msg": "Nothing was removed."}
        finish = Finish(self.cluster, self.settings, removal["held"], self.say)
        results = {node: self.variables["hostvars"][host] for host, node in removal["nodes"].items()}
        # A host that failed has no result, and its entries must stay in the record.
        changed = finish.run({node for node, result in results.items() if _has_run(result.get("__hami_cleaned"))})
        kept = [
            f"{node}: {what}" for node, one in results.items() for what in one.get("__hami_undone", {}).get("kept", ())
        ]
        kept += finish.kept
        self.say(
            "GPU sharing is removed.",
            *_section("Kept, because others changed or added it:", kept),
            *_section("Not cleaned:", finish.left),
        )
        return {"changed": changed, "kept": kept, "left": finish.left}


def _has_run(result: Result | None) -> bool:
    return result is not None and not (result.get("failed") or result.get("unreachable"))


def _section(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield from (title, *(f"- {line.rstrip('.')}." for line in lines))
