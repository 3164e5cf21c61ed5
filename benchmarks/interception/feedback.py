"""The agent's feedback loop for one simulated machine, with each workload process standing for a container."""

import json
import sys
import time
from pathlib import Path

import pynvml

from hami.agent.control.loop import FeedbackLoop
from hami.agent.control.readings import Meters
from hami.agent.discovery import answering_cards


def place_in_container(proc: Path, pid: str) -> str:
    """Describes the process under `proc` as the kernel would if it ran in a container, and returns that one's id."""
    container = pid.zfill(64)
    (proc / pid).mkdir()
    (proc / pid / "cgroup").write_text(f"0::/kubepods/pod{'0' * 32}/{container}\n")
    (proc / pid / "status").symlink_to(f"/proc/{pid}/status")
    return container


def main() -> None:
    proc, directories = Path(sys.argv[1]), json.loads(sys.argv[2])
    tenants = {place_in_container(proc, pid): Path(directory) for pid, directory in directories.items()}
    pynvml.nvmlInit()
    loop, meters, uuids = FeedbackLoop(), Meters(proc), [uuid for _, uuid, _ in answering_cards()]
    while True:
        loop.tick(tenants, meters.measure(uuids))
        time.sleep(1)


if __name__ == "__main__":
    main()
