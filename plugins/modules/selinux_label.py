"""Give the shim's directory a lasting SELinux label."""

from __future__ import annotations

import re

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.processes import NodeError
from ..module_utils.selinux import OUR_DIRECTORY, local_types, look_at_selinux, set_type

DOCUMENTATION = """
module: selinux_label
short_description: Keep the SELinux label of the shim's directory through a relabelling
description:
  - Adds one local file context rule and applies it. Sets no boolean, mode or policy module.
  - Adds nothing where SELinux is off. Needs semanage. Supports check and diff mode.
author: The hami.gpu maintainers
options:
  path:
    description: The chart's C(devicePlugin.libPath). Its last name must hold vgpu or hami.
    type: str
    default: /usr/local/vgpu
  setype: {description: The type of the directory and of all that it holds., type: str, default: container_file_t}
  state:
    description: With absent, the rule goes if it still gives O(setype), and the files get their former labels.
    type: str
    choices: [present, absent]
    default: present
  previous: {description: The type that the rule goes back to when absent., type: str}
"""

EXAMPLES = """
- name: Let confined containers load the shim
  hami.gpu.selinux_label:
    path: /usr/local/vgpu
"""


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "path": {"type": "str", "default": "/usr/local/vgpu"},
            "setype": {"type": "str", "default": "container_file_t"},
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "previous": {"type": "str"},
        },
        supports_check_mode=True,
    )
    path, setype = module.params["path"].rstrip("/"), module.params["setype"]
    if not re.fullmatch(OUR_DIRECTORY, path):
        module.fail_json(
            msg=f"{module.params['path']} may hold the files of others. Give a path ending in vgpu or hami."
        )
    before = local_types().get(path)
    if module.params["state"] == "absent":
        after = (module.params["previous"] or None) if before == setype else before
    else:
        after = setype if look_at_selinux() else before
    if before != after and not module.check_mode:
        try:
            set_type(path, before, after)
        except NodeError as error:
            module.fail_json(msg=f"The SELinux rule for {path} cannot be changed: {error}.")
    rules = {side: f"{path}: {name}\n" if name else "" for side, name in (("before", before), ("after", after))}
    module.exit_json(changed=before != after, diff=rules)


if __name__ == "__main__":
    main()
