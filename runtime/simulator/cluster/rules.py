"""Which containers get the simulated driver, and with which cards."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..host import injection, kernel_module
from ..host.cards import Card
from ..host.layout import DEVICE_MAJOR
from ..host.setup import read_cards
from .messages import CreateResponse

log = logging.getLogger(__name__)

# The names are those of NVIDIA's own mock driver, so manifests written for it work.
ALL_CARDS = "nvml-mock.nvidia.com/devices"
INJECT = "nvml-mock.nvidia.com/inject"
SMOKE_LABEL = "hami.io/smoke-run"


@dataclass(frozen=True)
class Injector:
    root: Path  # The driver's, the same here and on the node.
    own_namespace: str
    excluded_namespaces: Collection[str]

    def adjust(self, pod: Any, container: Any) -> Any:
        response = CreateResponse()
        if not (cards := self._cards_of(pod, container)):
            return response
        # What the author or another plugin put there stays: two claims on one path would stop the container.
        taken = {mount.destination for mount in container.mounts} | {device.path for device in container.linux.devices}
        for mount in injection.mounts(self.root):
            if (destination := f"/{mount.container}") not in taken:
                source = (self.root / mount.host).resolve(strict=True)
                response.adjust.mounts.add(
                    destination=destination, type="bind", source=str(source), options=mount.options
                )
        for node in injection.device_nodes(cards):
            if (path := f"/{node.path}") not in taken:
                response.adjust.linux.devices.add(
                    path=path, type="c", major=node.major, minor=node.minor, file_mode={"value": 0o666}
                )
        log.info("%s/%s/%s gets cards %s", pod.namespace, pod.name, container.name, [card.minor for card in cards])
        return response

    def _cards_of(self, pod: Any, container: Any) -> Sequence[Card]:
        annotations = {entry.key: entry.value.lower() for entry in pod.annotations}
        allocated = {device.minor for device in container.linux.devices if device.major == DEVICE_MAJOR}
        wants_all = annotations.get(ALL_CARDS) == "true"
        if not (allocated or wants_all) or annotations.get(INJECT) == "false" or self._is_excluded(pod):
            return []
        if not kernel_module.is_loaded(self.root):
            raise LookupError(f"the driver in {self.root} is not loaded")
        cards = read_cards(self.root)
        if not allocated:
            return cards
        return [card for card in cards if card.minor in allocated] or _mig_instances(container, cards)

    def _is_excluded(self, pod: Any) -> bool:
        if pod.namespace == self.own_namespace:
            return all(label.key != SMOKE_LABEL for label in pod.labels)
        return pod.namespace == "kube-system" or pod.namespace in self.excluded_namespaces


def _mig_instances(container: Any, cards: Sequence[Card]) -> Sequence[Card]:
    """Their allocation holds only the control devices, and names them in the environment."""
    variables = dict(entry.partition("=")[::2] for entry in container.env)
    names = [name for name in variables.get("NVIDIA_VISIBLE_DEVICES", "").split(",") if name.startswith("MIG-")]
    return injection.select_cards(",".join(names) or "none", cards)
