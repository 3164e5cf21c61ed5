"""The scheduler as a process of this machine."""

import asyncio
import json
import os
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import msgspec
import yaml
from aiohttp.test_utils import unused_port

from hami.model.objects import Object

from .. import REPOSITORY
from ..api_rules import kubeconfig_for
from ..scheduling.objects import RELEASE_NAMESPACE, SCHEDULER_NAME


@dataclass(frozen=True)
class Program:
    process: asyncio.subprocess.Process
    session: aiohttp.ClientSession
    urls: dict[str, str]

    def cpu_milliseconds(self) -> float:
        """So far. Linux numbers a process's CPU clock like this, and unlike /proc it counts nanoseconds."""
        return time.clock_gettime(~self.process.pid << 3 | 2) * 1000

    async def ask(self, port: str, path: str, body: Object | None = None) -> bytes:
        method, data = ("GET", None) if body is None else ("POST", msgspec.json.encode(body))
        async with self.session.request(method, self.urls[port] + path, data=data, ssl=False) as reply:
            reply.raise_for_status()
            return await reply.read()

    async def ready(self) -> None:
        while self.process.returncode is None:
            with suppress(aiohttp.ClientError):
                await self.ask("metrics", "/readyz")
                return
            await asyncio.sleep(0.01)
        raise SystemExit(f"The scheduler ended with status {self.process.returncode}.")


@asynccontextmanager
async def started(api_port: int, folder: Path) -> AsyncIterator[Program]:
    (folder / "kubeconfig").write_text(kubeconfig_for(api_port))
    ports = {name: unused_port() for name in ("webhook", "extender", "metrics")}
    values = yaml.safe_load((REPOSITORY / "runtime/chart/values.yaml").read_text())
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "hami.scheduler", f"--scheduler-name={SCHEDULER_NAME}", "--version=benchmark"),
        *(f"--namespace={RELEASE_NAMESPACE}", f"--vocabulary={json.dumps(values)}", "--certificate-seconds=86400"),
        *("--node-policy=binpack", "--card-policies=spread"),
        *(f"--{name}-port={port}" for name, port in ports.items()),
        cwd=REPOSITORY / "runtime",
        env=os.environ | {"KUBECONFIG": str(folder / "kubeconfig")},
        stderr=asyncio.subprocess.DEVNULL,
    )
    urls = {name: f"http{'s' * (name == 'webhook')}://127.0.0.1:{port}" for name, port in ports.items()}
    try:
        async with aiohttp.ClientSession() as session:
            yield Program(process, session, urls)
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
