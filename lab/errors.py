"""The one failure that the lab's commands report without a traceback."""


class LabError(Exception):
    """Says what was found and what to do."""
