"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: uninstall_release
short_description: Remove the release and give each host its work
description: A step of the role hami.gpu.uninstall, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
