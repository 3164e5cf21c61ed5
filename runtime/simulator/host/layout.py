"""Where the simulated driver's files lie, relative to a machine's root."""

import os
from pathlib import Path
from typing import NamedTuple


def library_directory(machine: str) -> Path:
    return Path(f"usr/lib/{machine}-linux-gnu")


LIBRARY_DIRECTORY = library_directory(os.uname().machine)
LIBRARIES = ("libcuda.so.1", "libnvidia-ml.so.1")
NVIDIA_SMI = Path("usr/bin/nvidia-smi")
PROGRAM_DIRECTORY = Path("usr/lib/nvidia-simulator")
RUNTIME_SETTINGS = Path("etc/nvidia-container-runtime/config.toml")
INSTALLED_SETUP = Path("etc/nvidia-simulator/setup.json")
STATE_DIRECTORY = Path("run/nvidia-simulator")
STATE_BYTES = 384 << 20  # sparse

# Linux keeps majors 120 to 127 for local use, so opening these nodes reaches no real driver.
DEVICE_MAJOR = 120
CAPABILITY_MAJOR = 121
CAPABILITY_DIRECTORY = Path("dev/nvidia-caps")


class DeviceNode(NamedTuple):
    path: Path
    minor: int
    major: int = DEVICE_MAJOR


CONTROL_NODES = (
    DeviceNode(Path("dev/nvidiactl"), 255),
    DeviceNode(Path("dev/nvidia-uvm"), 254),
    DeviceNode(Path("dev/nvidia-uvm-tools"), 253),
)


def card_node(minor: int) -> DeviceNode:
    return DeviceNode(Path(f"dev/nvidia{minor}"), minor)


def instance_nodes(card_minor: int, instance_id: int) -> list[DeviceNode]:
    """The nodes of a GPU instance and of its one compute instance, numbered as NVIDIA's driver numbers them."""
    first = 3 + 135 * card_minor + 9 * instance_id
    return [
        DeviceNode(CAPABILITY_DIRECTORY / f"nvidia-cap{minor}", minor, CAPABILITY_MAJOR) for minor in (first, first + 1)
    ]


def versioned(library: str, driver_version: str) -> str:
    """The file that a library's name links to."""
    return library.removesuffix("1") + driver_version
