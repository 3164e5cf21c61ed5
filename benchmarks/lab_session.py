"""The lab, for suites that measure on it."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from lab import commands, record
from lab.layout import CHECKOUT

LAB_RUN = CHECKOUT / "lab/run"


@contextmanager
def running_lab() -> Iterator[None]:
    """A lab that was already up stays up."""
    with ExitStack() as cleanup:
        if record.running_hub() is None:
            cleanup.callback(commands.run, CHECKOUT / "lab/down")
        subprocess.run([CHECKOUT / "lab/up"], stdout=sys.stderr, check=True)
        yield
