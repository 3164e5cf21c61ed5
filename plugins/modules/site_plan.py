"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: site_plan
short_description: Check the nodes and the cluster, and plan the changes
description: A step of the role hami.gpu.preflight, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
