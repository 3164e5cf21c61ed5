"""Waiting for the cluster."""

import time
from collections.abc import Callable
from typing import TypeVar

Obstacle = TypeVar("Obstacle")
_POLL_SECONDS = 0.2
_REST_PER_LOOK = 2


def wait_while(look: Callable[[], Obstacle], seconds: float, pause: float = _POLL_SECONDS) -> Obstacle:
    """Returns the last answer, which is false unless the time ran out."""
    deadline = time.monotonic() + seconds
    while True:
        asked = time.monotonic()
        obstacle = look()
        answered = time.monotonic()
        if not obstacle or answered >= deadline:
            return obstacle
        # A large cluster's answers take long, and its API server then rests for longer still.
        time.sleep(min(max(pause, _REST_PER_LOOK * (answered - asked)), deadline - answered))
