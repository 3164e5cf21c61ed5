"""Runs `doctor` or `report` on a recording, and prints what it cost."""

import json
import re
import sys
import time
from pathlib import Path

from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.diagnosis import diagnose
from ansible_collections.hami.gpu.plugins.plugin_utils.doctor.wording import describe
from ansible_collections.hami.gpu.plugins.plugin_utils.report.files import write_report

from .recording import Recording


def main(command: str, folder: Path) -> None:
    began = time.process_time()
    if command == "doctor":
        describe(diagnose(Recording(folder).snapshot()))
    else:
        write_report(Recording(folder).report(), folder)
    # Not getrusage, whose peak starts from the parent's.
    peak_kib = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    print(json.dumps({"milliseconds": 1000 * (time.process_time() - began), "mib": peak_kib / 1024}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
