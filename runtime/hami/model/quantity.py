"""Kubernetes quantities."""

import re
from decimal import Decimal
from functools import lru_cache

_DECIMAL_POWERS = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_FACTORS = {suffix: Decimal(10) ** power for suffix, power in _DECIMAL_POWERS.items()} | {
    f"{letter}i": Decimal(1024) ** power for power, letter in enumerate("KMGTPE", start=1)
}
_QUANTITY = re.compile(r"([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,10})?)([a-zA-Z]{0,2})")
# The API server takes 1e1000. Anything above this means the same to us, and is slow to compute with.
_VAST = Decimal("1e30")


@lru_cache(maxsize=1024)
def parse_quantity(text: str | int) -> Decimal:
    """The API server rewrites 3000 as `3k`, so even plain counts arrive with suffixes."""
    match = _QUANTITY.fullmatch(str(text))
    if not match or match[2] not in _FACTORS:
        raise ValueError(f"{text!r} is not a quantity")
    return max(-_VAST, min(Decimal(match[1]), _VAST)) * _FACTORS[match[2]]
