"""Wires the nodes to a bridge in the hub. Nothing gets an uplink or a default route."""

from lab.commands import run
from lab.layout import HUB_ADDRESS, NODES, SERVICE_SUBNET, Node


def create() -> None:
    """Call inside the hub's network and mount namespaces: the nodes' namespaces then end with the hub."""
    run("mount", "-t", "tmpfs", "tmpfs", "/run")
    _ip("link set lo up")
    _ip("link add lab type bridge")
    _ip(f"address add {HUB_ADDRESS}/24 dev lab")
    _ip("link set lab up")
    for node in NODES:
        _connect(node)


def enter(node: Node) -> list[str]:
    return ["nsenter", f"--net=/run/netns/{node.name}"]


def _connect(node: Node) -> None:
    _ip(f"netns add {node.name}")
    _ip(f"link add {node.name} type veth peer name eth0 netns {node.name}")
    _ip(f"link set {node.name} master lab up")
    for command in (
        "link set lo up",
        f"address add {node.address}/24 dev eth0",
        "link set eth0 up",
        f"route add {SERVICE_SUBNET} dev eth0",
        *(f"route add {other.pod_subnet} via {other.address}" for other in NODES if other != node),
    ):
        _ip(f"-netns {node.name} {command}")
    _ip(f"route add {node.pod_subnet} via {node.address}")


def _ip(command: str) -> None:
    run("ip", *command.split())
