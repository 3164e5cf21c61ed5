"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: rollout_node
short_description: Take one of the controller's steps for a cordoned node
description: A step of the role hami.gpu.rollout, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
