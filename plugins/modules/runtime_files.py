"""Read or write a runtime's files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.config_files import containerd_files, crio_files, packed
from ..module_utils.discovery import containerd_version
from ..module_utils.editing import results_of, write_files
from ..module_utils.processes import NodeError

DOCUMENTATION = """
module: runtime_files
short_description: The node's half of containerd_config and crio_config
description: Used by M(hami.gpu.containerd_config) and M(hami.gpu.crio_config). What it reads can hold credentials.
author: The hami.gpu maintainers
options:
  containerd: {description: Read this main file of containerd and its imports., type: str}
  ask_version: {description: Also return containerd's version., type: bool, default: false}
  crio: {description: Read this main file of CRI-O and the files beside O(drop_in)., type: str}
  drop_in: {description: A file in CRI-O's folder of drop-ins., type: str}
  edits: {description: Make these planned edits., type: list, elements: dict}
"""


def _read(options: dict[str, Any]) -> dict[str, Any]:
    path = Path(options["containerd"] or options["drop_in"])
    if path.is_dir():
        raise NodeError(f"{path} is a folder, where a file was expected")
    if options["crio"]:
        return {"files": packed(crio_files(options["crio"], str(path.parent)))}
    version = containerd_version() if options["ask_version"] else ""
    return {"files": packed(containerd_files(options["containerd"])), "version": version}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "containerd": {"type": "str"},
            "ask_version": {"type": "bool", "default": False},
            "crio": {"type": "str"},
            "drop_in": {"type": "str"},
            "edits": {"type": "list", "elements": "dict"},
        },
        required_one_of=[("containerd", "crio", "edits")],
        required_together=[("crio", "drop_in")],
        supports_check_mode=True,
    )
    try:
        if not module.params["edits"]:
            module.exit_json(changed=False, **_read(module.params))
        results = results_of(module.params["edits"])
        if not module.check_mode:
            write_files(results, module.atomic_move)
    except (NodeError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
