"""The scheduler on a real control plane, beside kube-scheduler alone and beside HAMi's scheduler."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .. import REPOSITORY
from ..rows import Row
from .plan import PARTS, Plan


def program(text: str) -> str:
    if not (Path(text).is_file() and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not a program; give the path of HAMi's built cmd/scheduler")
    return str(Path(text).resolve())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hami-scheduler", type=program, metavar="PATH", help="HAMi's scheduler, as a peer")
    parser.add_argument("--scheduling-part", action="append", choices=PARTS, help="run only this part (default: all)")


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    plan = Plan(arguments.scheduling_part or PARTS, arguments.hami_scheduler)
    as_root = ["sudo", "--preserve-env", "--set-home"] if os.geteuid() else []
    command = [*as_root, sys.executable, "-B", "-m", f"{__name__}.sandbox", plan.encode()]
    with subprocess.Popen(["setpriv", "--pdeathsig=TERM", *command], cwd=REPOSITORY, stdout=subprocess.PIPE) as sandbox:
        assert sandbox.stdout
        for line in sandbox.stdout:
            yield Row(**json.loads(line))
    if sandbox.returncode:
        sys.exit(f"The scheduling benchmark ended with status {sandbox.returncode}.")
