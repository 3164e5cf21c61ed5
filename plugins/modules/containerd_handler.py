"""Apply a planned containerd edit."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.containerd import find_containerd
from ..module_utils.handler import add_handler
from ..module_utils.processes import NodeError

DOCUMENTATION = """
module: containerd_handler
short_description: Add a planned runtime handler to containerd and restart it
description:
  - Used by the role hami.gpu.containerd. Supports check and diff mode.
  - Backs the file up, appends to it, lets containerd validate it, restarts containerd and asks it for its handlers.
    If a step fails, the old file is put back.
author: The hami.gpu maintainers
options:
  handler: {description: The handler that containerd must list afterwards., type: str, required: true}
  path: {description: The file to append to., type: path, required: true}
  sha256: {description: The digest that the file must still have; empty for an absent file., type: str, required: true}
  addition: {description: The text to append; empty when only the restart is due., type: str, required: true}
"""


def main() -> None:
    required = {"type": "str", "required": True}
    module = AnsibleModule(
        argument_spec={
            "handler": required,
            "path": {**required, "type": "path"},
            "sha256": required,
            "addition": required,
        },
        supports_check_mode=True,
    )
    handler, path, sha256, addition = (module.params[name] for name in ("handler", "path", "sha256", "addition"))
    if not module.check_mode:
        try:
            add_handler(find_containerd(), handler, Path(path), sha256, addition, module.atomic_move)
        except (NodeError, OSError) as error:
            module.fail_json(msg=str(error))
    module.exit_json(changed=True, diff={"before": "", "after": addition, "after_header": f"end of {path}"})


if __name__ == "__main__":
    main()
