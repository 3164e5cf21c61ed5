"""Kubernetes quantities."""

import re
from decimal import Decimal
from functools import lru_cache

_DECIMAL_POWERS = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_FACTORS = {suffix: Decimal(10) ** power for suffix, power in _DECIMAL_POWERS.items()} | {
    f"{letter}i": Decimal(1024) ** power for power, letter in enumerate("KMGTPE", start=1)
}
_QUANTITY = re.compile(r"([+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d{1,2})?)([a-zA-Z]{0,2})")


@lru_cache(maxsize=1024)
def parse_quantity(text: str | int) -> Decimal:
    """The API server rewrites 3000 as `3k`, so even plain counts arrive with suffixes."""
    match = _QUANTITY.fullmatch(str(text))
    if not match or match[2] not in _FACTORS:
        raise ValueError(f"{text!r} is not a quantity")
    return Decimal(match[1]) * _FACTORS[match[2]]
