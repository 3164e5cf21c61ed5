"""A monitor whose NVML, `proc` and clock are the test's."""

import asyncio
import hashlib
import uuid
from types import SimpleNamespace

import pynvml
import pytest
from prometheus_client.parser import text_string_to_metric_families

from hami.agent import discovery
from hami.agent.control import readings
from hami.agent.monitor import Monitor, monitor
from hami.agent.slices import SliceDirectories
from hami.kube.client import ApiError
from hami.model.grants import Slice
from hami.model.overuse import OVERUSE_ANNOTATION, decode_report
from hami.model.pods import read_pod
from hami.model.vocabulary import MIB
from tests.support.objects import A100, T4, container, pod


def _id_of(pod_name, container_name):
    return hashlib.sha256(f"{pod_name}/{container_name}".encode()).hexdigest()


def _uid_of(pod_name):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, pod_name))


class Node:
    def __init__(self, root, runner, monkeypatch):
        self.cards, self.items, self.warnings, self.patches, self.now = [T4, A100], {}, [], [], 0
        self.computing, self.drawing, self.busy = ({card.uuid: {} for card in self.cards} for _ in range(3))
        self.lost, self.api_is_down, self.nvml_calls = set(), False, 0
        self._root, self._run, self._pids = root, runner.run, iter(range(100, 999))
        (root / "shim").touch()
        self.directories = SliceDirectories(root / "lib", root / "shim", "default")
        clock = SimpleNamespace(monotonic=lambda: self.now, monotonic_ns=self._nanoseconds, time_ns=lambda: 0)
        for module in (monitor, readings):
            monkeypatch.setattr(module, "time", clock)
        for card in self.cards:
            monkeypatch.setitem(discovery.handles, card.uuid, card.uuid)
        for name, answer in {
            "ComputeRunningProcesses": self._computing,
            "GraphicsRunningProcesses": lambda card: self._processes(self.drawing[card]),
            "ProcessUtilization": self._utilisation,
            "MemoryInfo": lambda card: SimpleNamespace(used=sum(self.computing[card].values()) * MIB),
            "UtilizationRates": lambda card: SimpleNamespace(gpu=sum((self.busy[card] or {}).values()), memory=7),
        }.items():
            monkeypatch.setattr(pynvml, f"nvmlDeviceGet{name}", self._unless_lost(answer))

    def start(self, memory_is_scaled=False):
        arguments = (self, "n1", self, lambda: self.cards, self.directories, self)
        options = {"memory_is_scaled": memory_is_scaled, "with_legacy": True, "version": "1"}
        self.monitor = Monitor(*arguments, **options, proc=self._root / "proc")

        async def report():
            self._reporting = asyncio.create_task(self.monitor._reporter.run())

        self._run(report())

    def pod(self, name, card=T4, *, edit=lambda item: None, **mib_by_container):
        """A container with 0 MiB asks for no card."""
        grant = {name: (Slice(card.uuid, mib, 0),) for name, mib in mib_by_container.items() if mib}
        containers = [container(name, gpu=int(mib > 0), gpumem=mib) for name, mib in mib_by_container.items()]
        item = pod(name, *containers, grant=grant, phase="Running", nodeName="n1")
        item["metadata"]["uid"] = _uid_of(name)
        item["status"]["containerStatuses"] = [
            {"name": one, "containerID": f"containerd://{_id_of(name, one)}", "state": {"running": {}}}
            for one in mib_by_container
        ]
        edit(item)
        made = self.items[_uid_of(name)] = read_pod(item)
        for one, slices in made.grant.items():
            self.directories.create(made.uid, one, slices, 1)
        return made

    def process(self, pod_name, mib, card=T4, container="main"):
        pid = next(self._pids)
        entry = self._root / f"proc/{pid}"
        entry.mkdir(parents=True)
        cgroup = f"kubepods/pod{_uid_of(pod_name)}/{_id_of(pod_name, container)}" if pod_name else "system.slice"
        (entry / "cgroup").write_text(f"0::/{cgroup}\n")
        (entry / "status").write_text(f"PPid:\t1\nNSpid:\t{pid}\t7\n")
        self.computing[card.uuid][pid] = mib
        return pid

    def after(self, *waits):
        """Ticks now, and after each wait. Returns the pods that the Node's annotation then names."""
        for seconds in (0, *waits):
            self.now += seconds
            self._run(self.monitor.tick(self.now))
        for _ in range(10):
            self._run(asyncio.sleep(0))
        report = decode_report(self.patches[-1] or "")
        return {offender.name for offender in report.offenders} if report else set()

    def scrape(self):
        families = text_string_to_metric_families(self._run(self.monitor.metrics()).decode())
        return {family.name: [(one.labels, one.value) for one in family.samples] for family in families}

    def mib(self, metric):
        return {f"{labels['pod']}/{labels['container']}": value / MIB for labels, value in self.scrape()[metric]}

    def warn(self, subject, reason, message):
        self.warnings.append((subject.name, reason, message))

    async def patch(self, path, body):
        assert path == "/api/v1/nodes/n1"
        if self.api_is_down:
            raise ApiError(0, "no answer")
        self.patches.append(body["metadata"]["annotations"][OVERUSE_ANNOTATION])

    def _nanoseconds(self):
        return self.now * 10**9 + self.nvml_calls

    def _unless_lost(self, answer):
        def call(card, *_):
            if card in self.lost:
                raise pynvml.NVMLError(pynvml.NVML_ERROR_GPU_IS_LOST)
            return answer(card)

        return call

    def _computing(self, card):
        self.nvml_calls += 1
        return self._processes(self.computing[card])

    def _processes(self, mib_by_pid):
        return [SimpleNamespace(pid=pid, usedGpuMemory=mib * MIB) for pid, mib in mib_by_pid.items()]

    def _utilisation(self, card):
        if self.busy[card] is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return [SimpleNamespace(pid=pid, smUtil=percent, timeStamp=1) for pid, percent in self.busy[card].items()]


@pytest.fixture
def node(tmp_path, monkeypatch):
    with asyncio.Runner() as runner:
        node = Node(tmp_path, runner, monkeypatch)
        node.start()
        yield node
