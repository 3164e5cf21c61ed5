"""Telling the container runtime which cards a container gets, in each of HAMi's four ways."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import protocol
from .cdi import KIND
from .settings import Settings

_VISIBLE_DEVICES = "NVIDIA_VISIBLE_DEVICES"
_MOUNTED_DEVICES = "/var/run/nvidia-container-devices"
_CONTROL_DEVICES = ("nvidiactl", "nvidia-uvm", "nvidia-uvm-tools")


@dataclass(frozen=True)
class Injector:
    settings: Settings
    minors: Mapping[str, int]

    def allocation(self, uuids: Sequence[str]) -> Any:
        """Takes cards or MIG instances."""
        strategy, allocation = self.settings.values.device_list_strategy, protocol.Allocation()
        names = [f"{KIND}={one}" for one in uuids]
        # Under CDI the variable must still override the image's, in case the NVIDIA runtime runs the container.
        visible = "void"
        if strategy == "cdi-cri":
            for name in names:
                allocation.cdi_devices.add(name=name)
        elif strategy == "cdi-annotations":
            allocation.annotations.add(key=f"cdi.k8s.io/nvidia-device-plugin_{uuid.uuid4()}", value=",".join(names))
        else:
            visible = ",".join(uuids) if strategy == "envvar" else _MOUNTED_DEVICES
            for one in uuids if strategy == "volume-mounts" else ():
                allocation.mounts.add(host_path="/dev/null", container_path=f"{_MOUNTED_DEVICES}/{one}", read_only=True)
            self._add_device_nodes(allocation, uuids)
        allocation.envs.add(key=_VISIBLE_DEVICES, value=visible)
        return allocation

    def _add_device_nodes(self, allocation: Any, uuids: Sequence[str]) -> None:
        """Devices that only NVIDIA's hook added are lost when systemd reloads, so the kubelet names them too."""
        folder = self.settings.device_root / "dev"
        for name in (*(f"nvidia{self.minors[one]}" for one in uuids if one in self.minors), *_CONTROL_DEVICES):
            if self.settings.on_host(folder / name).exists():
                allocation.devices.add(container_path=f"/dev/{name}", host_path=str(folder / name), permissions="rw")
