"""Holds the lock for as long as ansible-playbook lives.

Each task runs in a process that ends with it, and a user's task may take an hour, so a process of its own renews.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .errors import SiteError
from .lock import RENEW_SECONDS, Lock
from .settings import Settings
from .site.cluster import Cluster, connect

_WATCH_SECONDS = 0.2


def lock_of_run(cluster: Cluster, scratch: Path) -> Lock:
    """The same in every task of one ansible-playbook, which is their parent and has one scratch folder."""
    return Lock(cluster, f"process {os.getppid()} on {socket.gethostname()} ({scratch.name})")


def hold_lock(lock: Lock, settings: Settings, say: Callable[[str], None]) -> None:
    lock.take(say)
    collections = Path(__file__).parents[__name__.count(".")]
    subprocess.Popen(
        [sys.executable, "-m", __name__, settings.kubeconfig, settings.context, lock.holder, str(os.getppid())],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(collections), *sys.path])},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def keep(lock: Lock, controller_lives: Callable[[], bool]) -> None:
    due = 0.0
    while controller_lives():
        if time.monotonic() >= due:
            with suppress(SiteError):  # The API server may be restarting.
                if not lock.renew():
                    return
            due = time.monotonic() + RENEW_SECONDS
        time.sleep(_WATCH_SECONDS)
    lock.release()


def _lives(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def main(kubeconfig: str, context: str, holder: str, controller: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cluster = connect(kubeconfig, context, Path(scratch))
        keep(Lock(cluster, holder), lambda: _lives(int(controller)))


if __name__ == "__main__":
    main(*sys.argv[1:])
