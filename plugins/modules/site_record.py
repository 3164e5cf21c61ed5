"""Documents the action of the same name."""

from __future__ import annotations

DOCUMENTATION = """
module: site_record
short_description: Create the namespace and note the planned changes in the site record
description: A step of the role hami.gpu.record, which gives it its arguments. Runs on the controller.
author: The hami.gpu maintainers
"""
