"""Load our image into a node's containerd."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.discovery import find_runtime
from ..module_utils.processes import NodeError

DOCUMENTATION = """
module: image_import
short_description: Load an image archive into the kubelet's containerd and pin it
description:
  - Used by the role hami.gpu.side_load. Supports check mode.
  - The pin keeps the kubelet's garbage collection from removing an image that cannot be pulled again. Other tags of
    the same repository but O(keep) are unpinned, and the archive is removed.
author: The hami.gpu maintainers
options:
  archive: {description: An OCI archive on the node., type: path, required: true}
  reference: {description: The name of the image in the archive., type: str, required: true}
  keep: {description: The image that is in use and that a rollback would need., type: str, default: ""}
"""


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "archive": {"type": "path", "required": True},
            "reference": {"type": "str", "required": True},
            "keep": {"type": "str", "default": ""},
        },
        supports_check_mode=True,
    )
    if not module.check_mode:
        try:
            find_runtime().import_and_pin(module.params["archive"], module.params["reference"], module.params["keep"])
        except NodeError as error:
            module.fail_json(msg=f"{error}. Check the node's free disk space, or set hami_image_registry.")
        finally:
            Path(module.params["archive"]).unlink(missing_ok=True)
    module.exit_json(changed=True)


if __name__ == "__main__":
    main()
