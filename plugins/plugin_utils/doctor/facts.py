"""What the module node_facts reads on a node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class CdiSpec:
    path: str
    devices: Sequence[str] = ()
    faults: Sequence[str] = ()


@dataclass(frozen=True)
class Container:
    cards: int = 0  # The device nodes of GPUs that it has.
    npus: int = 0
    has_driver: bool = False
    is_preloaded: bool = False
    has_shim: bool = False
    has_limits: bool = False
    engine: str = ""  # One that starts containers inside this one.
    unlimited: Sequence[str] = ()  # Programs that have the CUDA driver loaded, and not the shim.


@dataclass(frozen=True)
class Facts:
    has_pci_card: bool = False
    is_loaded: bool = False
    has_nouveau: bool = False
    has_secure_boot: bool = False
    module_version: str = ""
    libraries: Mapping[str, str] = field(default_factory=dict)  # NVML's version, by driver root.
    cards: Sequence[str] = ()
    lost_cards: Sequence[str] = ()  # In nvidia-smi's words.
    cdi_specs: Mapping[str, CdiSpec] = field(default_factory=dict)  # The one that takes precedence, by kind.
    kubelet_devices: Mapping[str, Sequence[str]] = field(default_factory=dict)  # By resource, without the slot.
    containers: Mapping[str, Container] = field(default_factory=dict)  # By the runtime's id.
    has_npu_driver: bool = False
