"""Prometheus gauges in HAMi's manner: in the zone `vGPU`, and on request under their older names too."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

CARD_LABELS = ("node", "device_uuid", "device_index", "device_type")
LEGACY_CARD_LABELS = ("nodeid", "deviceuuid", "deviceidx", "devicetype")

Sample = tuple[str, Sequence[object], float]
"""A gauge's name, its labels' values and its value. Values beyond the gauge's labels are dropped."""


class Gauge(NamedTuple):
    help: str
    labels: Sequence[str]
    legacy_name: str = ""  # Before HAMi 2.9.
    legacy_labels: Sequence[str] = ()


@dataclass
class _Families(Collector):
    families: list[GaugeMetricFamily]

    def collect(self) -> Iterable[GaugeMetricFamily]:
        return self.families


def render_gauges(
    gauges: Mapping[str, Gauge], samples: Iterable[Sample], *extra: GaugeMetricFamily, with_legacy: bool, version: str
) -> bytes:
    build = GaugeMetricFamily("hami_build_info", "The running build", labels=["version", "compiler", "platform"])
    build.add_metric([version, f"python{platform.python_version()}", f"linux/{platform.machine()}"], 1)
    forms: dict[str, list[tuple[GaugeMetricFamily, int]]] = {}
    for name, gauge in gauges.items():
        names = {name: gauge.labels}
        if with_legacy and gauge.legacy_name:
            names[gauge.legacy_name] = gauge.legacy_labels[: len(gauge.labels)]
        forms[name] = [
            (GaugeMetricFamily(as_, gauge.help, labels=[*keys, "zone"]), len(keys)) for as_, keys in names.items()
        ]
    for name, values, value in samples:
        for family, count in forms[name]:
            family.add_metric([*map(str, values[:count]), "vGPU"], value)
    return generate_latest(_Families([build, *extra, *(family for each in forms.values() for family, _ in each)]))
