"""What the chart tells the agent."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from ..model.node_config import NodeConfig, config_for

Strategy = Literal["envvar", "volume-mounts", "cdi-annotations", "cdi-cri"]


class Values(msgspec.Struct, rename="camel", frozen=True):
    """The chart's `devicePlugin` values. Paths are the node's."""

    device_split_count: int
    device_memory_scaling: float
    device_core_scaling: float
    pre_configured_device_memory: int
    device_list_strategy: Strategy
    mig_strategy: Literal["none", "mixed"]
    nvidia_driver_root: str
    nvidia_hook_path: str
    lib_path: str  # Mounted at the same path.
    xid_quiet_seconds: int
    selinux_labelled: bool = False  # The chart's `selinux.enabled`.


@dataclass(frozen=True)
class Settings:
    node: str
    values: Values
    host: Path = Path("/host")
    proc: Path = Path("/proc")
    shim: Path = Path("/opt/hami/libvgpu.so")
    node_config_file: Path = Path("/config/config.json")
    plugin_directory: Path = Path("/kubelet/device-plugins")
    pod_resources_directory: Path = Path("/kubelet/pod-resources")
    cdi_directory: Path = Path("/cdi")

    def on_host(self, path: str | Path) -> Path:
        return self.host / Path(path).relative_to("/")

    @property
    def driver_root(self) -> Path:
        return self.on_host(self.values.nvidia_driver_root)

    @property
    def device_root(self) -> Path:
        """On the node. A driver in a container has its own /dev, and one installed in a folder has none."""
        own = Path(self.values.nvidia_driver_root)
        return own if self.on_host(own / "dev/nvidiactl").exists() else Path("/")

    def node_config(self) -> NodeConfig:
        values = self.values
        site = NodeConfig(
            values.device_split_count,
            values.device_memory_scaling,
            values.device_core_scaling,
            values.pre_configured_device_memory,
        )
        return config_for(self.node, self.node_config_file.read_text(encoding="utf-8"), site)
