"""Something wrong, and what to do about it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import SiteError
from ..grouping import grouped
from ..text import counted, listed


@dataclass(frozen=True)
class Finding:
    id: str
    subject: str
    found: str
    remedy: str


def stop_on(findings: Iterable[Finding]) -> None:
    """One fault on two hundred nodes is told once."""
    faults = grouped(findings, lambda one: f"{one.found}. {one.remedy} [{one.id}]")
    if lines := [f"- {listed(one.subject for one in alike)}: {fault}" for fault, alike in faults.items()]:
        raise SiteError("\n".join([f"Preflight found {counted(len(lines), 'problem')}; nothing was changed.", *lines]))
