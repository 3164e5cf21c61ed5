"""Documents the action of the same name, which runs on the controller."""

from __future__ import annotations

DOCUMENTATION = """
module: cluster_policy
short_description: Turn the GPU Operator's device plugin or CDI mode on or off, safely
description:
  - Runs on the controller, on the cluster of the variables C(hami_kubeconfig) and C(hami_context), and waits for at
    most C(hami_timeout) seconds. Supports check and diff mode.
  - The plugin is never turned off under its running GPU pods, nor on where our agent runs.
author: The hami.gpu maintainers
options:
  device_plugin:
    description: Whether NVIDIA's device plugin runs. With false, the module returns when its pods have gone.
    type: bool
  nodes:
    description: Apply O(device_plugin) to these nodes alone, through their label. Left out, it applies to the policy.
    type: list
    elements: str
  cdi:
    description: The Operator's CDI mode. On CRI-O nodes its validator is stopped while CDI is turned off.
    type: bool
"""

EXAMPLES = """
- name: Hand one node over
  hami.gpu.cluster_policy:
    device_plugin: false
    nodes: [gpu-1]

- name: Go from CDI to the legacy hook
  hami.gpu.cluster_policy:
    cdi: false
"""
