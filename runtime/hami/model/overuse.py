"""The annotation in which a node's agent names the pods that take their neighbours' GPU memory."""

import json
import re
from dataclasses import asdict, dataclass

from .objects import compact_json

OVERUSE_ANNOTATION = "hami.io/gpu-overuse"
FORMAT_VERSION = 1
RENEWAL_SECONDS = 10
_LIFETIME_SECONDS = 3 * RENEWAL_SECONDS
_NAME = re.compile(r"[a-z0-9][-a-z0-9.]*")


@dataclass(frozen=True, slots=True)
class Offender:
    uid: str
    namespace: str
    name: str
    evidence: str


@dataclass(frozen=True, slots=True)
class OveruseReport:
    at: float  # Unix time on the node.
    offenders: tuple[Offender, ...]

    def is_fresh(self, now: float) -> bool:
        return abs(now - self.at) <= _LIFETIME_SECONDS


def encode_report(report: OveruseReport) -> str:
    return compact_json({"version": FORMAT_VERSION, **asdict(report)})


def decode_report(text: str) -> OveruseReport | None:
    """None for anything but a report in this format."""
    try:
        document = json.loads(text)
        offenders = tuple(Offender(**entry) for entry in document["offenders"])
        names = (name for offender in offenders for name in (offender.uid, offender.namespace, offender.name))
        is_valid = document["version"] == FORMAT_VERSION and all(map(_NAME.fullmatch, names))
        is_valid = is_valid and all(isinstance(one.evidence, str) for one in offenders)
        return OveruseReport(float(document["at"]), offenders) if is_valid else None
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return None
