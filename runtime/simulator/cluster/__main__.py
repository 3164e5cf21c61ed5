"""Loads the simulated driver on this node, and gives it to containers as an NRI plugin."""

import argparse
import json
import logging
import os
import signal
import sys
from pathlib import Path

from .daemon import Daemon


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m simulator.cluster", description=__doc__)
    parser.add_argument("--node", required=True)
    parser.add_argument("--namespace", required=True, help="the release's")
    parser.add_argument("--host", type=Path, required=True, help="where the node's / is mounted")
    parser.add_argument("--socket", type=Path, required=True, help="NRI's, as a path on the node")
    parser.add_argument("--root", type=Path, required=True, help="the driver's, the same here and on the node")
    parser.add_argument("--tree", type=Path, required=True, help="the built simulator")
    parser.add_argument("--status", type=Path, required=True, help="the file that the readiness probe reads")
    parser.add_argument("--cards", type=json.loads, required=True, help="a JSON list of models")
    parser.add_argument("--node-cards", type=json.loads, default={}, help="such lists by node, in place of --cards")
    parser.add_argument("--numa-nodes", type=int, default=1)
    parser.add_argument("--nvlink", default="none")
    parser.add_argument("--excluded-namespaces", type=json.loads, default=[])
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    os.umask(0o022)  # Containers of any UID read the driver.
    Daemon(options).run()


if __name__ == "__main__":
    main()
