"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: site_release
short_description: Label the GPU nodes and install the chart
description: A step of the role hami.gpu.release, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
