"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: upgrade_summary
short_description: Say what an upgrade left as it was
description: A step of the role hami.gpu.upgrade_summary, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
