"""Something wrong, and what to do about it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import SiteError
from ..text import counted, listed


@dataclass(frozen=True)
class Finding:
    id: str
    subject: str
    found: str
    remedy: str


def stop_on(findings: Iterable[Finding]) -> None:
    """One fault on two hundred nodes is told once."""
    subjects: dict[tuple[str, str, str], list[str]] = {}
    for finding in findings:
        subjects.setdefault((finding.id, finding.found, finding.remedy), []).append(finding.subject)
    if subjects:
        lines = [f"- {listed(names)}: {found}. {remedy} [{kind}]" for (kind, found, remedy), names in subjects.items()]
        raise SiteError("\n".join([f"Preflight found {counted(len(lines), 'problem')}; nothing was changed.", *lines]))
