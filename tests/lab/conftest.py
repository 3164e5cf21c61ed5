"""These tests need root. They replace any running lab, and end with the lab down."""

import os
import subprocess
from pathlib import Path

import pytest

LAB = Path(__file__).resolve().parents[2] / "lab"


@pytest.fixture(scope="module")
def lab():
    """Run lab/<name>, with the lab down before and after the module."""
    if os.geteuid() != 0:
        pytest.fail("these tests inspect every process, so they need root", pytrace=False)

    def call(name, *arguments, check=True, **options):
        result = subprocess.run([LAB / name, *arguments], capture_output=True, text=True, timeout=1200, **options)
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    call("down")
    yield call
    call("down")
