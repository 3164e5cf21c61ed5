"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: crio_config
short_description: Give CRI-O a runtime handler or NRI, through a drop-in
description:
  - Reads the main file and every drop-in, and writes only its own. Comments and other settings in that one stay.
  - A new handler gets the settings of the current default runtime, its monitor included. A handler that is there but
    lacks the monitor is given it.
  - Fails when a drop-in that loads later would undo the change.
  - CRI-O has CDI on unless C(cdi_spec_dirs) is empty, so O(cdi=true) only checks that.
author: The hami.gpu maintainers
extends_documentation_fragment: [hami.gpu.runtime_config]
options:
  path:
    description: The drop-in to write, on the node. A folder whose name ends in C(.d) gets the default file name.
    type: str
    default: /etc/crio/crio.conf.d/99-zz-hami-gpu.conf
  config:
    description: CRI-O's main file. Without it, C(crio.conf) beside the drop-in's folder. It need not exist.
    type: str
"""

EXAMPLES = """
- name: Add the nvidia handler
  hami.gpu.crio_config:
  notify: Restart CRI-O
"""

RETURN = """
files:
  description: The drop-in, if it changed.
  type: list
  elements: str
  returned: success
low_level_runtime:
  description:
    - The path or name of the program that runs containers now.
    - Put it first in C(runtimes) in the NVIDIA Container Toolkit's C(config.toml), since packaged CRI-O keeps it off
      PATH.
  type: str
  returned: success
"""
