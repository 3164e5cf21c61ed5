"""The JSON Patch in an admission response."""

import base64
import json
from dataclasses import dataclass, field

from ..model.objects import Object

Step = str | int


@dataclass
class Edits:
    operations: list[Object] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def set(self, *path: Step, value: object) -> None:
        self.operations.append({"op": "add", "path": _pointer(path), "value": value})

    def remove(self, *path: Step) -> None:
        self.operations.append({"op": "remove", "path": _pointer(path)})

    def as_response(self) -> Object:
        patch = {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(self.operations).encode()).decode()}
        return {"allowed": True, "warnings": self.warnings, **(patch if self.operations else {})}


def _pointer(path: tuple[Step, ...]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
