"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: write_report
short_description: Write the GPU report
description: A step of the role hami.gpu.report, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
