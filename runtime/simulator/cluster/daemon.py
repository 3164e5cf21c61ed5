"""Keeping a node's simulated driver loaded and its plugin registered, or saying why not."""

import argparse
import logging
import socket
import time
from functools import partial

from ..host.setup import Setup
from . import driver, plugin
from .rules import Injector
from .status import READY, Status

_RETRY_SECONDS = 0.1  # Containers that start before we are back get no driver.
_PATIENCE_SECONDS = 60  # For the runtime to restart.
_RECHECK_SECONDS = 1
_NRI_REMEDY = (
    'Set disable = false under [plugins."io.containerd.nri.v1.nri"] in containerd\'s configuration and restart it, '
    "or list the node in gpu_nodes and run hami.gpu.site. For another socket, set mockDevicePlugin.nri.socketPath."
)


class Refusal(Exception):
    """This node gets no simulated GPUs as things are."""


def check_node(options: argparse.Namespace) -> Setup:
    if found := driver.find_real_driver(options.host):
        raise Refusal(
            f"{options.node} has a real NVIDIA driver ({found}), so no GPU is simulated on it. "
            "Take it out of gpu_nodes and remove its GPU label, or narrow mockDevicePlugin.nodeSelector."
        )
    cards = ",".join(options.node_cards.get(options.node, options.cards))
    setup = Setup(options.node, cards, numa_nodes=options.numa_nodes, nvlink=options.nvlink)
    try:
        setup.make_cards()
    except ValueError as error:
        raise Refusal(f"{options.node}: {error}. Correct mockDevicePlugin.cards or nodeCards.") from error
    return setup


class Daemon:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._status = Status(options.status)
        self._injector = Injector(options.root, options.namespace, options.excluded_namespaces)
        self._patient_until = 0.0  # The runtime has just started this container, so at first it is surely up.

    def run(self) -> None:
        while True:
            try:
                self._serve(check_node(self._options))
            except Refusal as refusal:
                # An exit would only bury the reason under restarts.
                self._status.report(str(refusal), logging.ERROR)
                time.sleep(_RECHECK_SECONDS)

    def _serve(self, setup: Setup) -> None:
        options = self._options
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(str(options.host / options.socket.relative_to("/")))
                # Loaded only once registered, so that the agent offers no card that a container could not be given.
                plugin.serve(connection, self._injector.adjust, partial(self._load, setup))
        except OSError as error:
            if self._status.text == READY:
                self._patient_until = time.monotonic() + _PATIENCE_SECONDS
            found = f"{options.socket}: {error.strerror or error}"
            if time.monotonic() > self._patient_until:
                raise Refusal(f"NRI is off on {options.node} ({found}). {_NRI_REMEDY}") from error
            self._status.report(f"waiting for the container runtime ({found})")
            time.sleep(_RETRY_SECONDS)

    def _load(self, setup: Setup) -> None:
        options = self._options
        try:
            driver.mount_memory(options.root.parent)
            driver.load_once(options.tree, options.root, setup)
        except OSError as error:
            raise Refusal(
                f"{options.node}: the driver cannot be loaded ({error}). The node must let a privileged container "
                "mount a tmpfs and make device nodes, which a rootless one does not."
            ) from error
        self._status.report(READY)
