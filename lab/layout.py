"""What the lab consists of and where it lives."""

from pathlib import Path
from typing import NamedTuple

KUBERNETES_VERSION = "1.34.3"

CHECKOUT = Path(__file__).resolve().parents[1]
VENV = CHECKOUT / ".venv"
SIMULATOR = CHECKOUT / "build/simulator"

# One lab per machine, so nothing below depends on the checkout that started it.
CACHE = Path("/var/cache/hami-lab")
STATE = Path("/var/lib/hami-lab")
DISCARDED = STATE.with_suffix(".old")  # an earlier lab's files, until they are deleted
ACCESS = STATE / "access"
PROGRAMS = ACCESS / "bin"
KUBECONFIG = ACCESS / "kubeconfig"
HUB_PID = STATE / "hub.pid"
RECORD = STATE / "started.json"  # written last: its presence means that the start finished


class Node(NamedTuple):
    name: str
    number: int
    containerd_major: int
    cards: tuple[str, ...] = ()

    @property
    def address(self) -> str:
        return f"10.77.0.{10 + self.number}"

    @property
    def pod_subnet(self) -> str:
        return f"10.244.{self.number}.0/24"

    @property
    def folder(self) -> Path:
        return STATE / "nodes" / self.name

    @property
    def root(self) -> Path:
        return self.folder / "root"

    @property
    def exit_status(self) -> Path:
        """A file that appears when the node has stopped for good."""
        return self.folder / "exit-status"


CONTROL_PLANE = Node("control-plane", 0, containerd_major=1)
WORKERS = (
    Node("worker-1", 1, containerd_major=1, cards=("T4", "A100-40GB")),
    Node("worker-2", 2, containerd_major=2, cards=("L40S", "H100", "T4")),
)
NODES = (CONTROL_PLANE, *WORKERS)

HUB_ADDRESS = "10.77.0.1"
POD_SUBNET = "10.244.0.0/16"
SERVICE_SUBNET = "10.96.0.0/16"

REGISTRY = f"{CONTROL_PLANE.address}:5000"
# The nodes send every pull to the lab's registry, so this is what `python:3.13-slim` means to them.
BASE_IMAGE = f"{REGISTRY}/library/python:3.13-slim"
PAUSE_IMAGE = f"{REGISTRY}/pause:3.10"
ETCD_TAG = "3.5.16-0"
WHEELS_PORT = 8080
