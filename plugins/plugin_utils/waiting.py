"""Waiting for the cluster."""

import time
from collections.abc import Callable
from typing import TypeVar

Obstacle = TypeVar("Obstacle")
_POLL_SECONDS = 0.5


def wait_while(look: Callable[[], Obstacle], seconds: float, pause: float = _POLL_SECONDS) -> Obstacle:
    """Returns the last answer, which is false unless the time ran out."""
    deadline = time.monotonic() + seconds
    while (obstacle := look()) and time.monotonic() < deadline:
        time.sleep(pause)
    return obstacle
