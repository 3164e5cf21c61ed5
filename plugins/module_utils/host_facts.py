"""What a diagnosis needs to know of one node, beyond its snapshot. Changes nothing."""

from __future__ import annotations

import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from .cdi_facts import look_at_specs
from .container_facts import look_at_containers

_DRIVER_ROOTS = ("/", "/run/nvidia/driver")
_LIBRARIES = ("usr/lib/*-linux-gnu", "usr/lib/*-linux-gnu/nvidia/current", "usr/lib64", "usr/lib")
_CHECKPOINT = "var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"


def look_at_host(root: Path) -> dict[str, Any]:
    modules = re.findall(r"^\w+", _text(root / "proc/modules"), re.MULTILINE)
    version = re.search(r"Kernel Module.*?(\d{3}\.[\d.]+)", _text(root / "proc/driver/nvidia/version"))
    return {
        "has_pci_card": any(map(_is_nvidia_card, root.glob("sys/bus/pci/devices/*"))),
        "is_loaded": "nvidia" in modules or (root / "dev/nvidiactl").exists(),
        "has_nouveau": "nouveau" in modules,
        # An EFI variable is four bytes of attributes, then its value.
        "has_secure_boot": any(_text(one)[4:] == "\x01" for one in root.glob("sys/firmware/efi/efivars/SecureBoot-*")),
        "module_version": version[1] if version else "",
        "libraries": {one: found for one in _DRIVER_ROOTS if (found := _library_version(root / one.lstrip("/")))},
        **_cards(root),
        "cdi_specs": look_at_specs(root),
        "kubelet_devices": _kubelet_devices(root),
        "containers": look_at_containers(root / "proc"),
        "has_npu_driver": _has_npu_driver(root),
    }


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def _is_nvidia_card(device: Path) -> bool:
    return _text(device / "vendor").strip() == "0x10de" and _text(device / "class").startswith("0x03")


def _library_version(driver_root: Path) -> str:
    links = (link for folder in _LIBRARIES for link in driver_root.glob(f"{folder}/libnvidia-ml.so.1"))
    return next((link.resolve().name.partition(".so.")[2] for link in links if link.exists()), "")


def _has_npu_driver(root: Path) -> bool:
    """The Operator marks a driver that it has staged; one that came with the system has no mark."""
    is_staged = (root / "run/ascend/driver").exists()
    return (root / ("run/ascend/.ready/driver-ready" if is_staged else "usr/local/Ascend/driver")).exists()


def _cards(root: Path) -> dict[str, list[str]]:
    """nvidia-smi goes on after a lost card, and fails at the end."""
    listing = ""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [str(root / "usr/bin/nvidia-smi"), "-L"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30, check=False)
        listing = done.stdout + done.stderr
    return {
        "cards": re.findall(r"^GPU \d+: .*\(UUID: (GPU-[^)]+)\)", listing, re.MULTILINE),
        "lost_cards": re.findall(r"^Unable to determine the device handle.*", listing, re.MULTILINE),
    }


def _kubelet_devices(root: Path) -> dict[str, list[str]]:
    """Our agent adds a slot's number to its card's UUID."""
    with suppress(ValueError, KeyError):
        registered = json.loads(_text(root / _CHECKPOINT))["Data"]["RegisteredDevices"] or {}
        return {name: sorted({re.sub(r"-\d{1,4}$", "-", one) for one in ids or ()}) for name, ids in registered.items()}
    return {}
