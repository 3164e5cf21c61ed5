"""A clock that only sleeping moves."""

import time

START = 1_800_000_000


class Clock:
    def __init__(self, monkeypatch):
        self.now, self.watchers = START, []
        monkeypatch.setattr(time, "sleep", self.sleep)
        monkeypatch.setattr(time, "time", lambda: self.now)
        monkeypatch.setattr(time, "monotonic", lambda: self.now)

    def sleep(self, seconds):
        """Meanwhile the rest of the world acts."""
        self.now += seconds
        for watcher in self.watchers:
            watcher()
