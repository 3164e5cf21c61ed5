"""Runs the node_facts module, whose answer includes node_snapshot's."""

from . import node_snapshot


class ActionModule(node_snapshot.ActionModule):
    module = "node_facts"
