"""Tell whether the NVIDIA driver works, and who uses it."""

from __future__ import annotations

import time
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.driver_users import find_driver_users
from ..module_utils.snapshot import take_snapshot

DOCUMENTATION = """
module: driver_state
short_description: Tell whether the NVIDIA driver works, who has a card open, and whether a reboot is due
description:
  - Used by the role hami.gpu.rollout. Changes nothing, and supports check mode.
author: The hami.gpu maintainers
options:
  patience:
    description: Seconds to wait for a driver that does not work yet.
    type: int
    default: 0
"""


def main() -> None:
    module = AnsibleModule(argument_spec={"patience": {"type": "int", "default": 0}}, supports_check_mode=True)
    deadline = time.monotonic() + module.params["patience"]
    while (snapshot := take_snapshot()).get("driver_problem") and time.monotonic() < deadline:
        time.sleep(2)
    driver = {key: snapshot.get(key, "") for key in ("boot_id", "driver_version", "driver_problem")}
    reboot_required = Path("/var/run/reboot-required").exists()
    module.exit_json(changed=False, state={**driver, **find_driver_users(), "reboot_required": reboot_required})


if __name__ == "__main__":
    main()
