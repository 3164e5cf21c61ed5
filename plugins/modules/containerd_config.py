"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: containerd_config
short_description: Give containerd's configuration a runtime handler, CDI or NRI
description:
  - Reads the main file and its imports, in configuration versions 1 to 4, and edits the file that has the last word
    under that containerd release's rules. Comments and every other setting stay.
  - A new handler gets the options of the current default runtime. A disabled CRI plugin is turned on, and an absent
    file is created.
  - Refuses Go templates, and the files that k3s, RKE2 and k0s generate.
author: The hami.gpu maintainers
extends_documentation_fragment: [hami.gpu.runtime_config]
options:
  path:
    description: containerd's main file, on the node.
    type: str
    default: /etc/containerd/config.toml
  containerd_version:
    description:
      - The release that will load the file, such as V(1.7.24) or V(2.1).
      - Without it, the kubelet's containerd is asked or, where no kubelet runs, the one on PATH.
    type: str
"""

EXAMPLES = """
- name: Add the nvidia handler and turn CDI on
  hami.gpu.containerd_config:
    cdi: true
  notify: Restart containerd
"""

RETURN = """
files:
  description: The files that changed.
  type: list
  elements: str
  returned: success
containerd_version:
  description: The release whose rules were followed.
  type: str
  returned: success
"""
