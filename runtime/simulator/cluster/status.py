"""What keeps the node from having simulated GPUs, told in the log and to the kubelet's probe."""

import logging
from pathlib import Path

log = logging.getLogger(__name__)

READY = "ready"


class Status:
    """The probe prints the file, so the reason shows in the pod's events too."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.text = ""

    def report(self, text: str, level: int = logging.INFO) -> None:
        """ERROR is for what only a person can mend: `site` stops when that is the log's last line."""
        if text != self.text:
            self.text = text
            log.log(level, "%s", text)
            unfinished = self._path.with_suffix(".partial")
            unfinished.write_text(f"{text}\n")
            unfinished.replace(self._path)
