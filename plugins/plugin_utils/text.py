"""Names and numbers in messages."""

import re
from collections.abc import Iterable

MOST_NAMED = 6


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def is_dns_label(name: str) -> bool:
    """What Kubernetes allows as a namespace or a RuntimeClass's handler."""
    return bool(re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
