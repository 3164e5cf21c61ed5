"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: uninstall_finish
short_description: Restore the cluster's own objects and remove the site record
description: A step of the role hami.gpu.uninstall, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
