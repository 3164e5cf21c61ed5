"""Containers without a container runtime: a directory of the shim's files, and processes that preload it from there."""

import hashlib
import os
import pickle
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

from hami.agent.control.files import CardLimit, write_slice

MIB = 1 << 20
GIB = 1 << 30
SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, NOT_SUPPORTED = 0, 1, 2, 801
PROJECT = Path(__file__).parents[2]
PATIENCE_SECONDS = 90


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)


class Process:
    """A process whose methods are those of program.Program."""

    def __init__(self, environment, log, prefix=()):
        self._log = log
        with log.open("w") as errors:
            self.popen = subprocess.Popen(
                [*prefix, sys.executable, "-m", "tests.shim.program"],
                env=environment,
                cwd=PROJECT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        self.pid = self.popen.pid

    @property
    def errors(self):
        return self._log.read_text()

    def begin(self, method, *arguments, **options):
        pickle.dump((method, arguments, options), self.popen.stdin)
        self.popen.stdin.flush()
        return self

    def has_answered(self, seconds=0):
        return bool(select.select([self.popen.stdout], [], [], seconds)[0])

    def result(self):
        assert self.has_answered(PATIENCE_SECONDS), f"the process hangs\n{self.errors}"
        assert self.popen.stdout.peek(1), f"the process has ended\n{self.errors}"
        return pickle.load(self.popen.stdout)

    def __getattr__(self, method):
        return lambda *arguments, **options: self.begin(method, *arguments, **options).result()

    def finish(self):
        self.popen.communicate(timeout=PATIENCE_SECONDS)
        return self.popen.returncode

    def kill(self):
        self.popen.kill()
        self.popen.wait()
        self.popen.stdin.close()
        self.popen.stdout.close()


class Container:
    def __init__(self, node, name, variables):
        self.node = node
        self.id = hashlib.sha256(name.encode()).hexdigest()
        self.directory = node.root / name
        self.directory.mkdir()
        self.library = Path(shutil.copy(node.shim.library, self.directory))
        # All that a process needs to load the shim and the driver, as /etc/ld.so.preload and ld.so.cache provide it.
        self.loader = node.shim.environment(self.library) | node.driver_environment
        self.environment = node.environment | self.loader | variables

    def spawn(self, prefix=(), **variables):
        """A process that has not called CUDA yet."""
        return self.node.spawn(self.environment | variables, self.id, prefix)

    def start(self, device=0, **variables):
        """A process with a current context."""
        process = self.spawn(**variables)
        assert process.open(device) == SUCCESS, process.errors
        return process

    def run(self, *command, **variables):
        return self.node.run(command, self.environment | variables)


class Node:
    """A driver, its cards, and the containers on them. Every process is ended by close()."""

    def __init__(self, root, shim, uuids, driver_environment, nvidia_smi):
        self.root, self.shim, self.uuids, self.nvidia_smi = root, shim, uuids, nvidia_smi
        self.driver_environment = driver_environment
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("CUDA_", "GPU_"))}
        paths = [str(PROJECT), str(PROJECT / "runtime"), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.environment = inherited | driver_environment | {"PYTHONPATH": os.pathsep.join(paths)}
        self.proc = root / "proc"
        self.proc.mkdir()
        self._containers, self._processes = [], []

    def container(self, memory=GIB, cores=0, policy="default", priority=1, cards=None):
        """`cards` maps the node's card numbers to their memory limits."""
        container = self.standalone()
        limits = [CardLimit(self.uuids[card], limit, cores) for card, limit in (cards or {0: memory}).items()]
        write_slice(container.directory, limits, policy, priority)
        return container

    def standalone(self, **variables):
        """No limits file, only HAMi's variables."""
        name = f"container-{len(self._containers)}"
        region = {"CUDA_DEVICE_MEMORY_SHARED_CACHE": str(self.root / name / "cache")}
        self._containers.append(Container(self, name, region | variables))
        return self._containers[-1]

    def spawn(self, environment=None, container_id="", prefix=()):
        """With no arguments, a process outside every container, without the shim."""
        process = Process(environment or self.environment, self.root / f"{len(self._processes)}.log", prefix)
        self._processes.append(process)
        self.enrol(process.pid, container_id)
        return process

    def enrol(self, pid, container_id):
        """Show the agent the process as /proc would if a runtime had put it in the container's cgroup."""
        entry = self.proc / str(pid)
        entry.mkdir(exist_ok=True)
        (entry / "cgroup").write_text(f"0::/kubepods/pod{'0' * 32}/{container_id}\n")
        (entry / "status").unlink(missing_ok=True)
        (entry / "status").symlink_to(f"/proc/{pid}/status")

    def run(self, command, environment=None):
        result = subprocess.run(
            command, env=environment or self.environment, cwd=PROJECT, capture_output=True, text=True, timeout=300
        )
        self.shim.check(result.stderr)
        return result

    def agent(self, period=1.0):
        """Run the agent's loop over the containers that exist now."""
        process = self.spawn()
        process.run_agent(self.proc, {container.id: container.directory for container in self._containers}, period)
        return process

    def close(self):
        for process in self._processes:
            if process.popen.poll() is None:
                process.kill()
        for process in self._processes:
            self.shim.check(process.errors)


class Shim:
    """A build of libvgpu.so, and the sanitizer's runtime if it needs one."""

    def __init__(self, library, runtime=None):
        self.library, self.runtime = library, runtime

    def environment(self, library):
        if not self.runtime:
            return {"LD_PRELOAD": str(library)}
        return {
            "LD_PRELOAD": f"{self.runtime}:{library}",
            "ASAN_OPTIONS": "detect_leaks=0",  # The programs are Python's, and it leaks by design.
            "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:atexit_sleep_ms=0:die_after_fork=0",
        }

    def exports(self):
        symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", self.library], text=True)
        return {line.split()[-1] for line in symbols.splitlines()}

    @staticmethod
    def check(errors):
        assert "Sanitizer" not in errors and "runtime error:" not in errors, errors
