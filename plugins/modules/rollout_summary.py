"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: rollout_summary
short_description: Show what became of each node, and free the lock
description: A step of the role hami.gpu.rollout, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
