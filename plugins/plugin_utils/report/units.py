"""Amounts as people read them."""

from .tables import NOT_MEASURED

_STEP = 1024


def size_text(mib: int | None, *, exact: bool = False) -> str:
    if mib is None:
        return NOT_MEASURED
    if mib < _STEP or (exact and mib % _STEP):
        return f"{mib:,} MiB"
    amount, unit = (mib / _STEP, "GiB") if mib < _STEP**2 else (mib / _STEP**2, "TiB")
    return f"{amount:,.1f}".removesuffix(".0") + f" {unit}"


def use_text(mib: int | None) -> str:
    return f"use {NOT_MEASURED}" if mib is None else f"{size_text(mib)} used"


def compute_text(percent: int | None) -> str:
    """Many cards' percentages add up to cards."""
    return NOT_MEASURED if percent is None else f"{percent / 100:,g} card{'s' * (percent != 100)}"


def percent_text(percent: float | None) -> str:
    return NOT_MEASURED if percent is None else f"{percent:,.0f}%"
