"""Starting programs, waiting for them, and reading what they cost."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from lab.errors import LabError

SCRATCH = Path("/run")  # the sandbox's own tmpfs
PATIENCE_SECONDS = 180
LOG_TAIL_BYTES = 3000
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Process:
    name: str
    child: subprocess.Popen[bytes]
    log: Path

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / TICKS_PER_SECOND

    def peak_mib(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.child.pid}/status").read_text())[0]) / 1024

    def last_words(self) -> str:
        return f"The log of {self.name} ends:\n{self.log.read_bytes()[-LOG_TAIL_BYTES:].decode(errors='replace')}"

    def check_alive(self) -> None:
        if self.child.poll() is not None:
            raise LabError(f"{self.name} ended with status {self.child.returncode}. {self.last_words()}")

    async def wait_until(self, goal: str, reached: Callable[[], Awaitable[object]]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            self.check_alive()
            try:
                if await reached():
                    return
                problem = "not yet"
            except (OSError, aiohttp.ClientError, LabError) as error:
                problem = str(error)
            if time.monotonic() > deadline:
                raise LabError(f"waited {PATIENCE_SECONDS} s for {self.name} {goal}: {problem}. {self.last_words()}")
            await asyncio.sleep(0.1)

    async def wait_for_port(self, port: int) -> None:
        async def connect() -> bool:
            _, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.close()
            return True

        await self.wait_until(f"to listen on port {port}", connect)


@contextmanager
def running(name: str, command: Sequence[str], environment: Mapping[str, str] | None = None) -> Iterator[Process]:
    with (
        tempfile.NamedTemporaryFile(dir=SCRATCH) as log,
        subprocess.Popen(
            command, env={**os.environ, **(environment or {})}, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        ) as child,
    ):
        try:
            yield Process(name, child, Path(log.name))
        finally:
            child.kill()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        yield Path(folder)


def cpu_seconds(processes: Sequence[Process]) -> dict[str, float]:
    """So far, by name. What the rest of the machine used shows how disturbed a run was."""
    used = {process.name: process.cpu_seconds() for process in processes} | {"harness": time.process_time()}
    user, nice, system, _idle, _waiting, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    busy = (user + nice + system + hard + soft) / TICKS_PER_SECOND
    own = sum(used.values())
    return used | {"together": own, "rest of the machine": busy - own}


def report(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
