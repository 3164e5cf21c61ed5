"""The sandbox's first process: runs the plan and prints each row as a line of JSON."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

import uvloop

from lab.commands import run
from lab.errors import LabError

from . import filtering, throughput
from .control_plane import control_plane
from .plan import Plan
from .processes import SCRATCH


async def measure(etcd: Path, plan: Plan) -> None:
    for part in plan.parts:
        async with control_plane(etcd) as cluster:
            rows = await (filtering.rows(cluster, plan) if part == "filter" else throughput.rows(cluster, plan, part))
        for row in rows:
            print(json.dumps(asdict(row)), flush=True)


def main() -> None:
    if os.getpid() != 1:
        sys.exit("This mounts over /run, so it runs only in its sandbox. Use `make bench`.")
    try:
        run("ip", "link", "set", "lo", "up")
        run("mount", "-t", "tmpfs", "tmpfs", SCRATCH)
        uvloop.run(measure(Path(sys.argv[1]), Plan.decode(sys.argv[2])))
    except LabError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
