"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: npu_site
short_description: Check the Ascend nodes, or set their placement labels
description: A step of the role hami.gpu.npu, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
