"""Runs programs, waits for conditions and does both side by side."""

import shlex
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from lab.errors import LabError

Item = TypeVar("Item")
ERROR_LINES = 20


def run(*command: str | Path) -> str:
    """Return the command's output. It dies with this process, and holds the lab's lock until it has."""
    words = [str(word) for word in command]
    result = subprocess.run(
        ["setpriv", "--pdeathsig=KILL", *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        close_fds=False,
    )
    if result.returncode != 0:
        last_lines = "\n".join((result.stdout + result.stderr).splitlines()[-ERROR_LINES:])
        raise LabError(f"`{shlex.join(words)}` ended with status {result.returncode}:\n{last_lines}")
    return result.stdout


def retry(attempt: Callable[[], object], *, goal: str, seconds: float) -> None:
    """Repeat the attempt until it raises no LabError."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            attempt()
        except LabError as error:
            if time.monotonic() > deadline:
                raise LabError(f"waited {seconds:.0f} s for {goal}: {error}") from None
            time.sleep(0.3)
        else:
            return


def for_each(action: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Apply the action to all items at once."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(action, items))
