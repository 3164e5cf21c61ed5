"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: site_bundle
short_description: Write the bundle, unless the file is current
description: A step of the role hami.gpu.bundle, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
