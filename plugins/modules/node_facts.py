"""Look closely at a node."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host_facts import look_at_host

DOCUMENTATION = """
module: node_facts
short_description: Read a node's kernel module, cards, CDI specs and running containers
description: Used by the role hami.gpu.examine. Changes nothing, and so runs in check mode too.
author: The hami.gpu maintainers
"""

RETURN = """
facts:
  description: What was found. It holds no container's environment or command line.
  type: dict
  returned: success
"""


def main() -> None:
    AnsibleModule(argument_spec={}, supports_check_mode=True).exit_json(changed=False, facts=look_at_host(Path("/")))


if __name__ == "__main__":
    main()
