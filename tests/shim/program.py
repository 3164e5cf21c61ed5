"""A CUDA program that does what the test asks over its standard input."""

import ctypes
import os
import pickle
import subprocess
import sys
import threading
import time
from ctypes import byref, c_int, c_void_p
from functools import cached_property

from tests.shim.allocations import KINDS
from tests.shim.driver_calls import CudaError, Driver
from tests.shim.launches import GRAPH_KERNELS, HARDWARE_STYLES, Spin


class Program:
    def __init__(self):
        self._releases = []

    @cached_property
    def cuda(self):
        return Driver()

    @cached_property
    def nvml(self):
        import pynvml

        pynvml.nvmlInit()
        return pynvml

    def open(self, device=0):
        try:
            self.cuda.cuInit(0)
            self.cuda.cuCtxSetCurrent(self.cuda.new.cuDevicePrimaryCtxRetain(device))
        except CudaError as error:
            return error.code
        return 0

    def call(self, function, *arguments):
        return self.cuda.code(function, *arguments)

    def make(self, function, *arguments):
        """The result's code, and what the function made."""
        try:
            return 0, getattr(self.cuda.new, function)(*arguments)
        except CudaError as error:
            return error.code, None

    def allocate(self, size, kind="plain"):
        try:
            self._releases.append(KINDS[kind](self.cuda, size))
        except CudaError as error:
            return error.code
        return 0

    def fill(self, size, kind="plain", most=32):
        """How many blocks were granted, and the code that ended it."""
        for count in range(most):
            if code := self.allocate(size, kind):
                return count, code
        return most, 0

    def release(self):
        while self._releases:
            self._releases.pop()()

    def free(self):
        return self.cuda.memory()[0]

    def total(self):
        return self.cuda.memory()[1]

    def evaluate(self, source, **names):
        """Run the lines, and return what they leave in `answer`."""
        names |= {"program": self, "os": os, "ctypes": ctypes, "byref": byref, "c_int": c_int, "c_void_p": c_void_p}
        exec(source, names)
        return names.get("answer")

    def nvml_memory(self, card=0, version=None):
        memory = self.nvml.nvmlDeviceGetMemoryInfo(self.nvml.nvmlDeviceGetHandleByIndex(card), version)
        return {name: getattr(memory, name) for name, _ in memory._fields_ if name != "version"}

    def nvml_processes(self, card=0):
        processes = self.nvml.nvmlDeviceGetComputeRunningProcesses(self.nvml.nvmlDeviceGetHandleByIndex(card))
        return {process.pid: process.usedGpuMemory for process in processes}

    def nvml_busy_pids(self, card=0):
        try:
            samples = self.nvml.nvmlDeviceGetProcessUtilization(self.nvml.nvmlDeviceGetHandleByIndex(card), 0)
        except self.nvml.NVMLError_NotFound:
            return set()
        return {sample.pid for sample in samples}

    def child_allocates(self, size, environment):
        source = "from tests.shim.program import Program; p = Program(); raise SystemExit(p.open() or p.allocate(%d))"
        command = [sys.executable, "-c", f"import sys; sys.path = {sys.path}; {source % size}"]
        return subprocess.run(command, env=environment).returncode

    def load(self, kernel_ms, seconds, warm_up=0.0, style="kernel"):
        """Ask for all of the card's time, and return the percentage got after the warm-up."""
        kernels = GRAPH_KERNELS if style == "graph" else 1
        launch = HARDWARE_STYLES[style](self.cuda, Spin(self.cuda, round(kernel_ms * 1e6)))
        # Waiting now and then keeps a queue that nothing limits from outlasting the test.
        between_waits = max(1, int(250 / (kernel_ms * kernels)))
        for duration in (warm_up, seconds):
            start, count = time.monotonic(), 0
            while time.monotonic() - start < duration:
                launch()
                count += 1
                if count % between_waits == 0:
                    self.cuda.cuCtxSynchronize()
            self.cuda.cuCtxSynchronize()
        return count * kernels * kernel_ms / 10 / (time.monotonic() - start)

    def launch(self, kernel_ms=0.0, count=1, style="kernel"):
        """The seconds that the launches themselves took."""
        launch = HARDWARE_STYLES[style](self.cuda, Spin(self.cuda, round(kernel_ms * 1e6)))
        start = time.monotonic()
        for _ in range(count):
            launch()
        return time.monotonic() - start

    def run_agent(self, proc, tenants, period):
        from hami.agent.control.loop import FeedbackLoop
        from hami.agent.control.readings import Meters
        from hami.agent.discovery import answering_cards

        self.nvml.nvmlInit()
        loop, meters, uuids = FeedbackLoop(), Meters(proc), [uuid for _, uuid, _ in answering_cards()]
        loop.tick(tenants, meters.measure(uuids))

        def tick_forever():
            while True:
                time.sleep(period)
                loop.tick(tenants, meters.measure(uuids))

        threading.Thread(target=tick_forever, daemon=True).start()


def main():
    program = Program()
    while sys.stdin.buffer.peek(1):
        method, arguments, options = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(program, method)(*arguments, **options), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
