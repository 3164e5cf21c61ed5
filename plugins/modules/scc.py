"""Documents the action of the same name, which runs on the controller."""

from __future__ import annotations

DOCUMENTATION = """
module: scc
short_description: Let one service account use the SecurityContextConstraints that the GPU agent needs
description:
  - Runs on the controller, on the cluster of the variables C(hami_kubeconfig) and C(hami_context). Supports check and
    diff mode.
  - The SCC is the one that the chart makes. It is granted by a Role and a RoleBinding named C(hami-scc-NAME).
  - An object that this module did not make is never changed or removed.
author: The hami.gpu maintainers
options:
  name: {description: Of the SCC., type: str, default: hami-device-plugin}
  create:
    description: With false, the SCC must exist and is left as it is; only the grant is managed.
    type: bool
    default: true
  service_account: {description: The one account that may use it., type: str, default: hami-device-plugin}
  namespace: {description: The account's project. The default is C(hami_namespace)., type: str}
  state: {description: Whether they exist., type: str, choices: [present, absent], default: present}
"""

EXAMPLES = """
- name: Make the SCC, for an installation with openshift.securityContextConstraints.create false
  hami.gpu.scc:
    namespace: hami-system

- name: Reuse an SCC
  hami.gpu.scc:
    name: privileged
    create: false
"""
