"""Look at a GPU node."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.snapshot import take_snapshot

DOCUMENTATION = """
module: node_snapshot
short_description: Read a GPU node's driver, toolkit, kubelet and container runtime
description: Used by the role hami.gpu.snapshot. Changes nothing, and so runs in check mode too.
author: The hami.gpu maintainers
"""

RETURN = """
snapshot:
  description: What was found, and the edits that the runtime may need. It holds none of the runtime's files.
  type: dict
  returned: success
"""


def main() -> None:
    AnsibleModule(argument_spec={}, supports_check_mode=True).exit_json(changed=False, snapshot=take_snapshot())


if __name__ == "__main__":
    main()
