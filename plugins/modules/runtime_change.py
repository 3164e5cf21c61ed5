"""Apply a planned change to the container runtime, or undo recorded ones."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.discovery import find_runtime
from ..module_utils.editing import diff_of
from ..module_utils.processes import NodeError
from ..module_utils.restarting import apply_change
from ..module_utils.undoing import undo

DOCUMENTATION = """
module: runtime_change
short_description: Change the configuration of the kubelet's runtime and restart it
description:
  - Used by the role hami.gpu.runtime. Supports check and diff mode.
  - Backs the files up, changes them, lets the runtime validate them, restarts it and checks the running daemon.
    If a step fails, the old files are put back and the runtime is started again.
author: The hami.gpu maintainers
options:
  change:
    description: The plan's entry for this node, with the C(edits) to make and the C(goals) to find met afterwards.
    type: dict
  undo:
    description: This node's entries of the site record, oldest first. Kinds other than file and toolkit are ignored.
    type: list
    elements: dict
"""

RETURN = """
kept:
  description: A sentence for each file in which something of ours stays.
  type: list
  elements: str
  returned: with O(undo)
"""


def _change(module: AnsibleModule, change: dict[str, Any]) -> dict[str, Any]:
    if not module.check_mode:
        apply_change(find_runtime(), change, module.atomic_move)
    return {"changed": True, "diff": [diff_of(one["path"], one["lines"], one["addition"]) for one in change["edits"]]}


def main() -> None:
    module = AnsibleModule(
        argument_spec={"change": {"type": "dict"}, "undo": {"type": "list", "elements": "dict"}},
        required_one_of=[("change", "undo")],
        mutually_exclusive=[("change", "undo")],
        supports_check_mode=True,
    )
    try:
        if change := module.params["change"]:
            module.exit_json(**_change(module, change))
        module.exit_json(**undo(module.params["undo"], module.atomic_move, module.check_mode))
    except (NodeError, OSError) as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
