"""Look closely at a node."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host_facts import look_at_host
from ..module_utils.snapshot import take_snapshot

DOCUMENTATION = """
module: node_facts
short_description: Read a node's snapshot, kernel module, cards, CDI specs and running containers
description: Used by the role hami.gpu.examine. Changes nothing, and so runs in check mode too.
author: The hami.gpu maintainers
"""

RETURN = """
snapshot:
  description: As from M(hami.gpu.node_snapshot).
  type: dict
  returned: success
facts:
  description: What else was found. It holds no container's environment or command line.
  type: dict
  returned: success
"""


def main() -> None:
    module = AnsibleModule(argument_spec={}, supports_check_mode=True)
    module.exit_json(changed=False, snapshot=take_snapshot(), facts=look_at_host(Path("/")))


if __name__ == "__main__":
    main()
