"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: site_summary
short_description: Say how a run ended
description: A step of the role hami.gpu.summary, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
