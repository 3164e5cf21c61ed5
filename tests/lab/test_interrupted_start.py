import subprocess
import time
from pathlib import Path

import pytest

from tests.lab.footprint import Footprint

UP = Path(__file__).resolve().parents[2] / "lab/up"


@pytest.mark.parametrize("program", ["cp", "systemd", "kube-apiserver"])
def test_down_removes_a_start_that_was_killed(lab, program):
    footprint = Footprint()
    with subprocess.Popen([UP], env=footprint.environment) as start:
        while program not in footprint.programs:
            assert start.poll() is None, f"the start ended before {program} was seen"
            time.sleep(0.05)
            footprint.observe()
        start.kill()

    refused = lab("run", "true", check=False)
    assert refused.returncode == 1
    assert "Start it with lab/up" in refused.stderr
    lab("down")
    footprint.assert_gone()
