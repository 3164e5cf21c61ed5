"""Remove our images and our agent's files from a node."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.discovery import find_runtime
from ..module_utils.leftovers import find_leftovers, remove_if_empty, remove_leftovers
from ..module_utils.processes import NodeError

DOCUMENTATION = """
module: node_cleanup
short_description: Remove side-loaded images and the files that the agent left
description: Used by the role hami.gpu.uninstall, once the agent is gone. Supports check and diff mode.
author: The hami.gpu maintainers
options:
  entries:
    description: This node's entries of the site record, of the kinds C(image) and C(agent).
    type: list
    elements: dict
    required: true
"""

_STATE = Path("/var/lib/hami")


def clean(entry: dict[str, Any], check_mode: bool) -> list[str]:
    if entry["kind"] == "agent":
        return list(map(str, find_leftovers(entry) if check_mode else remove_leftovers(entry)))
    runtime = find_runtime()
    return runtime.images_of(entry["repository"]) if check_mode else runtime.remove_images(entry["repository"])


def main() -> None:
    options = {"entries": {"type": "list", "elements": "dict", "required": True}}
    module = AnsibleModule(argument_spec=options, supports_check_mode=True)
    try:
        removed = [name for entry in module.params["entries"] for name in clean(entry, module.check_mode)]
        if not module.check_mode:
            for archive in _STATE.glob("images/hami-gpu*.tar"):  # Of a load that was interrupted.
                archive.unlink()
            removed += map(str, remove_if_empty(_STATE / "images", _STATE / "backups", _STATE))
    except (NodeError, OSError) as error:
        module.fail_json(msg=f"{error}. Mend that and run hami.gpu.uninstall again; it resumes.")
    module.exit_json(changed=bool(removed), diff={"before": "".join(f"{name}\n" for name in removed), "after": ""})


if __name__ == "__main__":
    main()
