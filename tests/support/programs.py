"""Running the programs that are installed beside the tests' Python."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(program, *arguments, cwd=ROOT, **variables):
    """Returns what it printed, and fails the test with that unless it succeeded."""
    done = subprocess.run(
        [Path(sys.executable).parent / program, *arguments],
        cwd=cwd,
        env=os.environ | {"ANSIBLE_NOCOLOR": "1"} | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
