"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: upgrade_release
short_description: Replace the running release, ours or HAMi's
description: A step of the role hami.gpu.upgrade, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
