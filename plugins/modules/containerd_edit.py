"""Apply a planned containerd edit."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.containerd import find_containerd
from ..module_utils.editing import apply_change
from ..module_utils.processes import NodeError

DOCUMENTATION = """
module: containerd_edit
short_description: Make a planned change to containerd's configuration and restart it
description:
  - Used by the role hami.gpu.containerd. Supports check and diff mode.
  - Backs the file up, changes it, lets containerd validate it, restarts containerd and checks the running daemon.
    If a step fails, the old file is put back.
author: The hami.gpu maintainers
options:
  edit:
    description:
      - The plan's entry for this node. C(path) is the file, C(sha256) the digest that it must still have, C(lines) the
        lines to change, C(addition) the text to append, and C(goal) what containerd must have afterwards.
      - With no lines and no addition, only the restart is due.
    type: dict
    required: true
"""


def main() -> None:
    module = AnsibleModule(argument_spec={"edit": {"type": "dict", "required": True}}, supports_check_mode=True)
    edit = module.params["edit"]
    if not module.check_mode:
        try:
            apply_change(find_containerd(), edit, module.atomic_move)
        except (NodeError, OSError) as error:
            module.fail_json(msg=str(error))
    # Only what changes: the rest of the file can hold registry credentials.
    diff = []
    for one in edit["edits"]:
        before, after = ("".join(f"{line[side]}\n" for line in one["lines"]) for side in ("before", "after"))
        diff.append({"before": before, "after": after + one["addition"], "after_header": f"part of {one['path']}"})
    module.exit_json(changed=True, diff=diff)


if __name__ == "__main__":
    main()
