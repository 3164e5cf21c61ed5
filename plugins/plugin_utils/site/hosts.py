"""What the controller keeps of a node's snapshot."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from ...module_utils.goals import CDI, DEFAULT, HANDLER, NRI
from ...module_utils.processes import release_of
from ...module_utils.runtime import CONTAINERD, CRIO, K3S, RKE2
from ..errors import SiteError
from ..plan.containerd import ContainerdConfig
from ..plan.crio import CrioConfig
from ..plan.rancher import RancherConfig
from ..plan.runtime_config import Files, RuntimeConfig, unpacked
from ..plan.toml_edits import Edit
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
class Runtime:
    name: str = CONTAINERD
    version: str = ""
    distribution: str = ""
    service: str = ""
    config: str = ""
    drop_in: str = ""
    default_handler: str = ""
    is_server: bool = False
    low_level: str = ""  # What NVIDIA's runtime must be told to hand containers to.


@dataclass(frozen=True)
class Packaging:
    """How the toolkit could come onto a node that lacks it."""

    manager: str = ""
    has_repository: bool = False
    has_library: bool = False


@dataclass(frozen=True)
class Host:
    boot_id: str
    hostname: str
    nvidia_runtime: str = ""
    driver_file: str = ""  # Of a driver that is installed, whether or not it works.
    driver_version: str = ""
    driver_problem: str = ""
    card_memory_mib: tuple[int, ...] = ()
    selinux: Mapping[str, Any] = field(default_factory=dict)
    packaging: Packaging | None = None
    runtime_problem: str = ""
    kubelet_root: str = DEFAULT_KUBELET_ROOT
    runtime: Runtime = Runtime()
    handlers: Mapping[str, str] = field(default_factory=dict)
    lost_at_restart: tuple[str, ...] = ()  # Goals that the daemon meets and its files no longer do.
    images: tuple[str, ...] = ()
    nri: Mapping[str, str] = field(default_factory=dict)
    nri_is_on: bool = False
    toolkit: Toolkit | None = None
    # A goal that the daemon does not meet is in one of these two, and one that it would lose may have edits.
    # With no edits, a restart meets it.
    edits: Mapping[str, tuple[Edit, ...]] = field(default_factory=dict)
    obstacles: Mapping[str, str] = field(default_factory=dict)


def digest_snapshot(snapshot: Mapping[str, Any]) -> dict[str, Any]:
    """Replaces the runtime's files, which can hold registry credentials, by the edits that they may need."""
    kept = {key: value for key, value in snapshot.items() if key != "files"}
    if "files" not in snapshot:
        return kept
    runtime = Runtime(**kept["runtime"])
    config = cache(lambda: _config_of(runtime, unpacked(snapshot["files"])))
    binary = kept["handlers"].get(HANDLER) or kept["nvidia_runtime"]
    planners: dict[str, tuple[bool, Callable[[], list[Edit]]]] = {
        HANDLER: (HANDLER in kept["handlers"], lambda: config().handler(HANDLER, binary)),
        DEFAULT: (kept["toolkit"]["is_default_runtime"], lambda: config().default(HANDLER)),
        CDI: (kept["toolkit"]["has_cdi"], lambda: config().cdi()),
        NRI: (kept["nri_is_on"], lambda: config().nri()),
    }
    kept["edits"], kept["obstacles"] = {}, {}
    for goal, (is_met, plan) in planners.items():
        try:
            if not is_met or goal in kept["lost_at_restart"]:
                _check_possible(goal, runtime, kept["nri"])
                kept["edits"][goal] = [asdict(edit) for edit in plan()]
        except SiteError as error:
            if not is_met:
                kept["obstacles"][goal] = str(error)
    if kept["edits"] and isinstance(crio := config(), CrioConfig):
        kept["runtime"] = {**kept["runtime"], "low_level": crio.low_level_runtime}
    return kept


def _config_of(runtime: Runtime, files: Files) -> RuntimeConfig:
    if runtime.name == CRIO:
        return CrioConfig(files, runtime.drop_in, runtime.default_handler)
    kind = RancherConfig if runtime.distribution in (K3S, RKE2) else ContainerdConfig
    return kind(files, runtime.config, runtime.version, runtime.drop_in)


def _check_possible(goal: str, runtime: Runtime, nri: Mapping[str, str]) -> None:
    if not runtime.service:
        raise SiteError(f"{runtime.name} is not a systemd service of its own, so it cannot be restarted from here")
    if goal == NRI and not nri:
        raise SiteError(f"{runtime.name} {runtime.version} has no NRI")
    if goal == NRI and nri.get("disable_connections") == "true":
        raise SiteError(f"{runtime.name} is set to refuse NRI plugins (disable_connections)")
    if goal == CDI and runtime.name == CONTAINERD and release_of(runtime.version) < (1, 7, 2):
        raise SiteError(f"containerd {runtime.version} takes no CDI devices from the kubelet")


def read_host(kept: Mapping[str, Any]) -> Host:
    edits = {goal: tuple(Edit(**edit) for edit in own) for goal, own in kept.get("edits", {}).items()}
    parts = {
        "edits": edits,
        "runtime": Runtime(**kept.get("runtime", {})),
        "packaging": Packaging(**kept["packaging"]) if "packaging" in kept else None,
        "toolkit": Toolkit(**kept["toolkit"], can_enable_cdi=CDI in edits) if "toolkit" in kept else None,
        **{key: tuple(kept.get(key, ())) for key in ("images", "lost_at_restart", "card_memory_mib")},
    }
    return Host(**{**kept, **parts})
