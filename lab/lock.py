"""Lets one lab/up or lab/down work at a time."""

import fcntl
import os

from lab.layout import CACHE


def acquire() -> int:
    """Hold the lock until this process and the children that inherit the returned descriptor are gone."""
    CACHE.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(CACHE / "lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print("Waiting for another lab/up or lab/down to end.", flush=True)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.set_inheritable(descriptor, True)
    return descriptor
