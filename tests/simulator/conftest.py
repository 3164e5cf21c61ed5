import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest

from simulator.machine import Machine

PREAMBLE = """
import ctypes, os, sys, time
from ctypes import byref, c_size_t, c_uint64
from hami.smoke.libraries import Cuda
cuda = Cuda()
context = cuda.context(0)
context.__enter__()
"""


@pytest.fixture
def machine(tmp_path):
    return Machine.create(tmp_path / "node", ["T4", "H100"])


@pytest.fixture
def start(machine):
    """Starts Python code in a process that has `cuda`, with a context on the first card."""
    runtime = Path(__file__).parents[2] / "runtime"

    def start_process(code, on=machine, **variables):
        command = [sys.executable, "-S", "-u", "-c", PREAMBLE + textwrap.dedent(code)]
        env = {**on.env, "PYTHONPATH": str(runtime), **variables}
        process = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        return process

    with ExitStack() as cleanup:
        yield start_process


@pytest.fixture
def run(start):
    def run_process(code, **options):
        process = start(code, **options)
        output, _ = process.communicate(timeout=30)
        assert process.returncode == 0
        return output.strip()

    return run_process


@pytest.fixture
def nvidia_smi(machine):
    def run_program(*arguments, on=machine):
        return subprocess.run([on.nvidia_smi, *arguments], env={}, capture_output=True, text=True)

    return run_program
