"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: rollout_batch
short_description: Cordon those nodes of a batch that may start
description: A step of the role hami.gpu.rollout, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
