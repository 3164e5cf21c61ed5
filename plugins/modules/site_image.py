"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: site_image
short_description: Build or unpack the planned images
description: A step of the role hami.gpu.image, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
