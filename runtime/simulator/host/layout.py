"""Where the simulated driver's files lie, relative to a machine's root."""

import platform
from dataclasses import dataclass
from pathlib import Path

LIBRARY_DIRECTORY = Path(f"usr/lib/{platform.machine()}-linux-gnu")
LIBRARIES = ("libcuda.so.1", "libnvidia-ml.so.1")
NVIDIA_SMI = Path("usr/bin/nvidia-smi")
PROGRAM_DIRECTORY = Path("usr/lib/nvidia-simulator")
INSTALLED_CARDS = Path("etc/nvidia-simulator/cards.json")
STATE_DIRECTORY = Path("run/nvidia-simulator")
STATE_BYTES = 128 << 20  # sparse

# Linux keeps majors 120 to 127 for local use, so opening these nodes reaches no real driver.
DEVICE_MAJOR = 120


@dataclass(frozen=True)
class DeviceNode:
    path: Path
    minor: int


CONTROL_NODES = (
    DeviceNode(Path("dev/nvidiactl"), 255),
    DeviceNode(Path("dev/nvidia-uvm"), 254),
    DeviceNode(Path("dev/nvidia-uvm-tools"), 253),
)


def card_node(minor: int) -> DeviceNode:
    return DeviceNode(Path(f"dev/nvidia{minor}"), minor)
