"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: smoke_test
short_description: Run the smoke Job
description: A step of the role hami.gpu.smoke, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
