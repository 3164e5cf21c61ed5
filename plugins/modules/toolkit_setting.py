"""Change a setting of the NVIDIA Container Toolkit."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.editing import content_of, write_files
from ..module_utils.toolkit import CONFIG
from ..module_utils.toolkit_settings import with_first_runtime, with_flag

DOCUMENTATION = """
module: toolkit_setting
short_description: Change one setting of the NVIDIA Container Toolkit, so that it can be put back
description: Used by the roles hami.gpu.toolkit and hami.gpu.runtime. Supports check and diff mode.
author: The hami.gpu maintainers
options:
  path: {description: The toolkit's file., type: path, default: /etc/nvidia-container-runtime/config.toml}
  flag: {description: A top-level setting., type: str}
  value: {description: The value of O(flag)., type: bool}
  first_runtime: {description: The low-level runtime to try before the others., type: str}
"""


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "path": {"type": "path", "default": str(CONFIG)},
            "flag": {"type": "str"},
            "value": {"type": "bool"},
            "first_runtime": {"type": "str"},
        },
        required_one_of=[("flag", "first_runtime")],
        required_together=[("flag", "value")],
        supports_check_mode=True,
    )
    options, path = module.params, Path(module.params["path"])
    try:
        before = content_of(path) or b""
        if options["flag"]:
            after = with_flag(before, options["flag"], options["value"])
        else:
            after = with_first_runtime(before, options["first_runtime"])
        if after != before and not module.check_mode:
            write_files({path: after}, module.atomic_move)
    except OSError as error:
        module.fail_json(msg=f"{path} cannot be changed: {error.strerror}. Mend that and run the playbook again.")
    texts = {"before": before.decode(errors="replace"), "after": after.decode(errors="replace")}
    diff = {**texts, "before_header": str(path), "after_header": str(path)}
    module.exit_json(changed=after != before, diff=diff)


if __name__ == "__main__":
    main()
