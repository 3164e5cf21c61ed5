"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: diagnose
short_description: Name what is broken, from the host up
description: A step of the role hami.gpu.doctor, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
