"""What was asked for, in a form that crosses into the sandbox."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

PARTS = ("empty-plain", "empty-soft", "full-plain", "full-soft", "filter")


@dataclass(frozen=True)
class Plan:
    parts: Sequence[str]
    hami_scheduler: str | None

    def encode(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def decode(cls, text: str) -> "Plan":
        return cls(**json.loads(text))
