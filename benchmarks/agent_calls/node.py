"""A node of eight simulated cards in a folder, with its tenants and its agent."""

import asyncio
import ctypes
import json
import os
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import aiohttp
import grpc
import yaml
from aiohttp.test_utils import RawTestServer

from hami.agent import protocol
from hami.agent.slices import SliceDirectories
from hami.model.grants import Slice, grant_annotations
from simulator.machine import Machine

from .. import REPOSITORY
from .stand_ins import RESOURCE, ApiServer, Kubelet

CARDS, SLOTS, SLICE_MIB = 8, 64, 1000
HERE = Path(__file__).parent


class Node:
    def __init__(self, root: Path, cleanup: AsyncExitStack) -> None:
        self._root, self._cleanup = root, cleanup
        self._machine = Machine.create(root / "host", ["H100"] * CARDS)
        self._uuids = self._machine.uuids
        self._free = {f"{card}-{slot}" for card in self._uuids for slot in range(SLOTS)}
        (root / "plugins").mkdir()
        (root / "config.json").touch()
        (root / "libvgpu.so").touch()
        self._api, self._kubelet = ApiServer(), Kubelet(root)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = spare.getsockname()[1]

    async def fill(self, count: int) -> None:
        """As an earlier agent would have left it."""
        command = [sys.executable, "-S", str(HERE / "tenants.py"), str(count), str(CARDS)]
        tenants = subprocess.Popen(command, env=self._machine.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        lines = self._cleanup.enter_context(tenants).stdout
        assert lines
        pids = {int(number): int(pid) for number, pid in map(bytes.split, islice(lines, count))}
        directories = SliceDirectories(self._root / "lib", self._root / "libvgpu.so", "default")
        for number in range(count):
            uid, part = await self._add_pod(is_running=True)
            mounts = directories.create(uid, "main", [part], 1)
            self._keep_answer(uid, [f"{part.uuid}-{number // CARDS}"], protocol.Allocation(mounts=mounts))
            entry = self._root / f"proc/{pids[number]}"
            entry.mkdir(parents=True)
            (entry / "cgroup").write_text(f"0::/kubepods/pod{uid}/{number:064}\n")
            (entry / "status").symlink_to(f"/proc/{pids[number]}/status")
        self._kubelet.write_checkpoint()

    async def start_agent(self) -> None:
        await self._kubelet.server.start()
        self._cleanup.push_async_callback(self._kubelet.server.stop, None)
        api = await self._cleanup.enter_async_context(RawTestServer(self._api.answer))
        kubeconfig = {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it"}}],
            "clusters": [{"name": "it", "cluster": {"server": f"http://127.0.0.1:{api.port}"}}],
        }
        (self._root / "kubeconfig").write_text(json.dumps(kubeconfig))
        chart = yaml.safe_load((REPOSITORY / "runtime/chart/values.yaml").read_text())
        values = chart["devicePlugin"] | {"deviceSplitCount": SLOTS, "libPath": str(self._root / "lib")}
        self._agent = await asyncio.create_subprocess_exec(
            *(sys.executable, HERE / "agent.py", self._root, "--node=n1", f"--port={self._port}", "--version=0"),
            *(f"--values={json.dumps(values)}", f"--vocabulary={json.dumps(chart)}", "--core-policy=default"),
            env=os.environ | {"KUBECONFIG": str(self._root / "kubeconfig"), "PYTHONPATH": str(REPOSITORY / "runtime")},
            stderr=self._cleanup.enter_context((self._root / "log").open("w")),
        )
        self._cleanup.push_async_callback(self.stop_agent)
        try:
            await asyncio.wait_for(self._kubelet.registered.wait(), 60)
        except TimeoutError:
            raise RuntimeError(f"the agent did not register: {(self._root / 'log').read_text()}") from None
        plugin = grpc.aio.insecure_channel(f"unix://{self._root}/plugins/nvidia-gpu.sock")
        self._plugin = await self._cleanup.enter_async_context(plugin)

    async def stop_agent(self) -> None:
        if self._agent.returncode is None:
            self._agent.terminate()
        await self._agent.wait()

    def agent_cpu_seconds(self) -> float:
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self._agent.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value)

    async def admit(self) -> None:
        uid, _ = await self._add_pod(is_running=False)
        choice = protocol.PreferenceRequest(containers=[{"available": self._free, "count": 1}])
        ids = protocol.DeviceIdsList.FromString(await self._call("GetPreferredAllocation", choice))
        answer = protocol.AllocateResponse.FromString(await self._call("Allocate", ids))
        self._keep_answer(uid, list(ids.containers[0].ids), answer.containers[0])
        self._kubelet.write_checkpoint()

    async def pre_start(self) -> None:
        self._kubelet.write_checkpoint()
        await self._call("PreStartContainer", protocol.DeviceIds(ids=self._last_ids))

    async def scrape(self) -> None:
        async with aiohttp.request("GET", f"http://127.0.0.1:{self._port}/metrics", raise_for_status=True) as answer:
            assert b"hami_vgpu_memory_used_bytes{" in await answer.read()

    async def _add_pod(self, *, is_running: bool) -> tuple[str, Slice]:
        number = len(self._api.pods)
        uid, part = str(uuid.UUID(int=number)), Slice(self._uuids[number % CARDS], SLICE_MIB, 0)
        names = {"namespace": "team", "name": f"tenant-{number}"}
        annotations = grant_annotations({"main": (part,)}, "n1", ["main"])
        limits = {RESOURCE: "1", "nvidia.com/gpumem": str(SLICE_MIB)}
        status = {"name": "main", "containerID": f"containerd://{number:064}", "state": {"running": {}}}
        await self._api.add(
            {
                "metadata": {**names, "uid": uid, "resourceVersion": "1", "annotations": annotations},
                "spec": {"nodeName": "n1", "containers": [{"name": "main", "resources": {"limits": limits}}]},
                "status": {"phase": "Running", "containerStatuses": [status]} if is_running else {"phase": "Pending"},
            }
        )
        self._kubelet.admitted.pods.add(**names)
        return uid, part

    def _keep_answer(self, uid: str, ids: list[str], allocation: Any) -> None:
        self._kubelet.keep_answer(uid, ids, allocation)
        self._free -= set(ids)
        self._last_ids = ids

    async def _call(self, method: str, request: Any) -> Any:
        return await self._plugin.unary_unary(f"/v1beta1.DevicePlugin/{method}")(request.SerializeToString())


@asynccontextmanager
async def running_node(root: Path, tenants: int) -> AsyncIterator[Node]:
    async with AsyncExitStack() as cleanup:
        node = Node(root, cleanup)
        await node.fill(tenants)
        await node.start_agent()
        yield node
