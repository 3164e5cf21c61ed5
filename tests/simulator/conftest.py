import ast
import os
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest

from simulator.build import build
from simulator.host import kernel_module
from simulator.machine import Machine

PREAMBLE = """
import ctypes, os, sys, time
from ctypes import byref, c_size_t, c_uint64
from hami.smoke.libraries import Cuda
cuda = Cuda()
context = cuda.context(0)
context.__enter__()
"""

NVML_READER = """
import sys
from pynvml import *
card = nvmlDeviceGetHandleByIndex
nvmlInit()
for line in sys.stdin:
    try:
        try:
            answer = eval(line)
        except SyntaxError:
            answer = exec(line)
    except NVMLError as error:
        answer = str(error)
    print(repr(answer), flush=True)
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


@pytest.fixture
def nvml(machine):
    """Runs a line in one long-lived pynvml process for each machine. An NVML error comes back as its text."""
    readers = {}

    def ask(line, on=machine):
        if on not in readers:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            reader = subprocess.Popen([sys.executable, "-c", NVML_READER], env=on.env, text=True, **pipes)
            readers[on] = cleanup.enter_context(reader)
        print(line, file=readers[on].stdin, flush=True)
        return ast.literal_eval(readers[on].stdout.readline())

    with ExitStack() as cleanup:
        yield ask


@pytest.fixture
def install():
    def run_installer(root, seed="worker", cards="T4,L40S", *options):
        command = [sys.executable, "-S", build() / "install", "--root", root, "--seed", seed, "--cards", cards]
        return subprocess.run([*command, *options], capture_output=True, text=True)

    return run_installer


@pytest.fixture
def cards():
    return "T4,L40S"


@pytest.fixture
def root(tmp_path, install, cards):
    """A booted node with the toolkit, whose runc prints its arguments."""
    root = tmp_path / "worker"
    install(root, cards=cards).check_returncode()
    kernel_module.load(root, make_node=lambda path, _: path.touch())
    runc = root / "usr/bin/runc"
    runc.write_text('#!/bin/sh\necho runc "$@"\n')
    runc.chmod(0o755)
    return root


@pytest.fixture
def call(root):
    def run_program(program, *arguments, **variables):
        env = {
            "PATH": os.pathsep.join([str(root / "usr/bin"), str(Path(sys.executable).parent), os.defpath]),
            **variables,
        }
        return subprocess.run([root / "usr/bin" / program, *arguments], env=env, capture_output=True, text=True)

    return run_program
