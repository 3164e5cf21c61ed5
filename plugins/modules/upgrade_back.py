"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: upgrade_back
short_description: Go back to the previous version, or to HAMi
description: A step of the role hami.gpu.rollback, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
