import os
import subprocess
import sys
from pathlib import Path

from simulator.machine import Machine


def test_the_simulator_passes_the_tests_that_a_real_driver_passes(tmp_path):
    machine = Machine.create(tmp_path / "node", ["H100"])
    env = {**os.environ, **machine.env, "PATH": str(machine.nvidia_smi.parent)}
    contract = Path(__file__).parents[1] / "driver"
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", contract]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
