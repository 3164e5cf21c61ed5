"""A cluster's answers and its hosts' facts, kept in a folder."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.parts import Part
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.snapshot import Snapshot
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.storage import load
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.taking import take
from ansible_collections.hami.gpu.plugins.plugin_utils.report.building import build_report
from ansible_collections.hami.gpu.plugins.plugin_utils.report.fetching import fetch_metrics
from ansible_collections.hami.gpu.plugins.plugin_utils.report.tables import Report
from ansible_collections.hami.gpu.plugins.plugin_utils.site.cluster import Cluster
from hami.model.objects import Object


class Recording(Cluster):
    """What was not recorded does not exist."""

    def __init__(self, folder: Path) -> None:
        super().__init__(None, "recording", "v1.34.3")
        self.hosts_file = str(folder / "hosts.json")
        self._folder = folder

    def file_of(self, path: str) -> Path:
        return self._folder / quote(path, safe="")

    def request(self, method: str, path: str, body: Object | None = None, **options: Any) -> bytes:
        return self.file_of(path).read_bytes() if self.file_of(path).exists() else json.dumps({"items": []}).encode()

    def get(self, path: str) -> None:
        return None

    def create(self, path: str, body: Object, **options: Any) -> Object:
        """Doctor's dry run, as the webhook answers it."""
        return {"spec": {"schedulerName": "hami-scheduler"}}

    def snapshot(self) -> Snapshot:
        return take(lambda: self, load(self.hosts_file))

    def report(self) -> Report:
        snapshot = self.snapshot()
        answers = fetch_metrics(self, snapshot.parts[Part.AGENT], snapshot.cluster.nodes, seconds=600)
        return build_report(snapshot, answers, self.host)
