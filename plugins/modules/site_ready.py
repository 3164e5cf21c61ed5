"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: site_ready
short_description: Wait until the nodes offer their cards and GPU pods are admitted
description: A step of the role hami.gpu.release, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
