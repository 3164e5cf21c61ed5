"""What the controller keeps of a node's snapshot."""

import base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...module_utils.goals import HANDLER
from ..errors import SiteError
from ..plan.containerd import plan_edit
from ..plan.containerd_files import Edit
from ..plan.containerd_switch import CDI_ON, NRI_ON, plan_switch
from ..plan.values import DEFAULT_KUBELET_ROOT


@dataclass(frozen=True)
class Toolkit:
    path: str  # Of its settings; empty when they are not ours to change.
    settings: Mapping[str, bool]
    ctk: str = ""
    is_default_runtime: bool = False
    has_cdi: bool = False
    can_enable_cdi: bool = False
    dependants: Sequence[str] = ()


@dataclass(frozen=True)
class Host:
    boot_id: str
    hostname: str
    nvidia_runtime: str = ""
    driver_file: str = ""  # Of a driver that is installed, whether or not it works.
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
    nri: Mapping[str, str] = field(default_factory=dict)
    nri_is_on: bool = False
    nri_edit: Edit | None = None
    nri_problem: str = ""
    toolkit: Toolkit | None = None
    cdi_edit: Edit | None = None


def digest_snapshot(snapshot: Mapping[str, Any]) -> dict[str, Any]:
    """Replaces containerd's files, which can hold registry credentials, by the edits that they may need."""
    kept = {key: value for key, value in snapshot.items() if key != "files"}
    if "files" not in snapshot:
        return kept
    files = {path: base64.b64decode(content) for path, content in snapshot["files"].items()}
    config = (files, kept["containerd_config"], kept["containerd_version"])
    try:
        if HANDLER not in kept["handlers"]:
            kept["edit"] = vars(plan_edit(*config, HANDLER, kept["nvidia_runtime"]))
    except SiteError as error:
        kept["edit_problem"] = str(error)
    try:
        if not kept["nri_is_on"]:
            _check_nri_may_be_on(kept["nri"], kept["containerd_version"])
            kept["nri_edit"] = vars(plan_switch(*config, NRI_ON))
    except SiteError as error:
        kept["nri_problem"] = str(error)
    # NRI came with CDI, in containerd 1.7.
    if kept.get("containerd_service") == "containerd.service" and kept["nri"] and not kept["toolkit"]["has_cdi"]:
        with suppress(SiteError):
            kept["cdi_edit"] = vars(plan_switch(*config, CDI_ON))
    return kept


def _check_nri_may_be_on(settings: Mapping[str, str], containerd_version: str) -> None:
    if not settings:
        raise SiteError(f"containerd {containerd_version} has no NRI")
    if settings.get("disable_connections") == "true":
        raise SiteError("containerd is set to refuse NRI plugins (disable_connections)")


def read_host(kept: Mapping[str, Any]) -> Host:
    edits = {key: Edit(**kept[key]) for key in ("edit", "nri_edit", "cdi_edit") if key in kept}
    toolkit = Toolkit(**kept["toolkit"], can_enable_cdi="cdi_edit" in kept) if "toolkit" in kept else None
    return Host(**{**kept, **edits, "toolkit": toolkit, "images": tuple(kept.get("images", ()))})
