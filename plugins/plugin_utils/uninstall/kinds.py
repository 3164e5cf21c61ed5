"""The kinds of entry in the site record, by what it takes to undo them."""

from collections.abc import Collection, Iterable

from ....runtime.hami.model.objects import Object
from ..grouping import grouped

# Uninstall writes these two itself, since the release's values go with the release.
AGENT = "agent"  # The agent's folders on a node.
RESOURCES = "resources"  # What it registered there: the Node's annotations and its status.

RUNTIME = ("file", "toolkit", "packages")
SELINUX = ("selinux",)
LEFTOVERS = ("image", AGENT)
ON_NODES = (*RUNTIME, *SELINUX, *LEFTOVERS)
IN_CLUSTER = ("label", "policy")
KNOWN = (*ON_NODES, *IN_CLUSTER, RESOURCES, "namespace")


def of_kind(entries: Iterable[Object], *kinds: str) -> list[Object]:
    return [entry for entry in entries if entry["kind"] in kinds]


def on_nodes(entries: Iterable[Object], nodes: Collection[str]) -> list[Object]:
    names = set(nodes)
    return [entry for entry in entries if entry.get("node") in names]


def by_node(entries: Iterable[Object]) -> dict[str, list[Object]]:
    return dict(grouped(entries, lambda entry: entry["node"]))
