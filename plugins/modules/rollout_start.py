"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: rollout_start
short_description: Read a rollout's request and take the lock
description: A step of the role hami.gpu.rollout, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
