"""A converged `site` run on the lab, beside a converged run of Kubespray's containerd role."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from lab import commands

from ..lab_session import LAB_RUN, running_lab
from ..rows import Row
from .kubespray import ROLE, converged_peer
from .runs import Run, converged_run, write_inventory

_TIMES_FASTER = 2
_TARGET = f"<= peer / {_TIMES_FASTER}"
_RECOVERY_SECONDS = 120
_FEW_HOSTS, _REPEATS = 10, 3


def checkout(text: str) -> Path:
    if not Path(text, "roles", ROLE).is_dir():
        raise argparse.ArgumentTypeError(f"{text} has no roles/{ROLE}; give the path of a checkout of Kubespray")
    return Path(text).resolve()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kubespray", type=checkout, metavar="PATH", help="a peer, with ansible.posix in PATH/collections"
    )
    parser.add_argument(
        "--site-hosts", action="append", type=int, metavar="N", help="inventory hosts (default: 2, 200)"
    )
    parser.add_argument(
        "--site-patience",
        type=float,
        default=3,
        metavar="TIMES",
        help=f"above {_FEW_HOSTS} hosts, stop the peer after this many times our own time (default: 3)",
    )


def run(arguments: argparse.Namespace) -> Iterator[Row]:
    with running_lab(), tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print("Installing GPU sharing on the lab", file=sys.stderr)
        _install()
        inventories = {hosts: write_inventory(folder, hosts) for hosts in arguments.site_hosts or (2, 200)}
        before = _our_seconds(inventories)
        if not arguments.kubespray:
            yield from (Row(_measure(hosts), before[hosts], None, _TARGET, None) for hosts in inventories)
            return
        with converged_peer(arguments.kubespray, folder, max(inventories)) as peer:
            theirs = {}
            for hosts, path in inventories.items():
                limit = before[hosts] * arguments.site_patience if hosts > _FEW_HOSTS else None
                theirs[hosts] = _typical(hosts, [*peer.arguments, "-i", str(path)], peer.environment, limit)
        # The peer replaces containerd's unit, so the two cannot take turns. A machine that slows counts against us.
        commands.retry(_install, goal="the lab to be as before the peer", seconds=_RECOVERY_SECONDS)
        after = _our_seconds(inventories)
    for hosts, their in theirs.items():
        seconds = max(before[hosts], after[hosts])
        stopped = "" if their.finished else f" (peer stopped in task {their.tasks} of {peer.tasks})"
        yield Row(_measure(hosts) + stopped, seconds, their.seconds, _TARGET, seconds * _TIMES_FASTER <= their.seconds)


def _install() -> None:
    commands.run(LAB_RUN, "ansible-playbook", "hami.gpu.site")


def _measure(hosts: int) -> str:
    return f"converged site, {hosts} hosts, s"


def _our_seconds(inventories: dict[int, Path]) -> dict[int, float]:
    return {hosts: _typical(hosts, ["hami.gpu.site", "-i", str(path)]).seconds for hosts, path in inventories.items()}


def _typical(
    hosts: int, arguments: list[str], environment: dict[str, str] | None = None, limit: float | None = None
) -> Run:
    runs = [converged_run(arguments, environment or {}, limit) for _ in range(_REPEATS if hosts <= _FEW_HOSTS else 1)]
    print(
        f"{Path(arguments[0]).name}, {hosts} hosts: {', '.join(f'{one.seconds:.1f} s' for one in runs)}",
        file=sys.stderr,
    )
    return sorted(runs)[len(runs) // 2]
