"""What the controller keeps of a node's snapshot."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import SiteError
from ..plan.containerd import Edit, plan_edit
from ..plan.values import DEFAULT_KUBELET_ROOT, HANDLER


@dataclass(frozen=True)
class Host:
    boot_id: str
    hostname: str
    nvidia_runtime: str = ""
    driver_version: str = ""
    driver_problem: str = ""
    runtime_problem: str = ""
    kubelet_root: str = DEFAULT_KUBELET_ROOT
    containerd_version: str = ""
    containerd_service: str = ""
    containerd_config: str = ""
    handlers: Mapping[str, str] = field(default_factory=dict)
    images: tuple[str, ...] = ()
    edit: Edit | None = None
    edit_problem: str = ""


def digest_snapshot(snapshot: Mapping[str, Any]) -> dict[str, Any]:
    """Replaces containerd's files, which can hold registry credentials, by the edit that they need."""
    kept = {key: value for key, value in snapshot.items() if key != "files"}
    if "files" in snapshot and HANDLER not in snapshot["handlers"]:
        files = {path: base64.b64decode(content) for path, content in snapshot["files"].items()}
        try:
            edit = plan_edit(
                files, kept["containerd_config"], kept["containerd_version"], HANDLER, kept["nvidia_runtime"]
            )
        except SiteError as error:
            kept["edit_problem"] = str(error)
        else:
            kept["edit"] = vars(edit)
    return kept


def read_host(kept: Mapping[str, Any]) -> Host:
    edit = Edit(**kept["edit"]) if "edit" in kept else None
    return Host(**{**kept, "edit": edit, "images": tuple(kept.get("images", ()))})
