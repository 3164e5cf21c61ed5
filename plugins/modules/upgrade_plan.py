"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: upgrade_plan
short_description: Plan an upgrade or a migration, and take the lock
description: A step of the role hami.gpu.upgrade_plan, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
