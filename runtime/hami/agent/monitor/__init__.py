"""Measures what each container really uses, and reports those that exceed their grants."""

from .monitor import Monitor

__all__ = ["Monitor"]
