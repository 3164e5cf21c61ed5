"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: rollout_plan
short_description: Plan one run of a rollout
description: A step of the role hami.gpu.rollout, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
