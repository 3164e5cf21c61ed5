import subprocess
import sys

import pytest

from hami.agent.driver import LIBRARY, NoDriver, load_driver
from simulator.machine import Machine

DISCOVER = """
import pathlib, sys
from hami.agent.discovery import discover_cards
from hami.agent.driver import load_driver
load_driver(pathlib.Path(sys.argv[1]))
for card in discover_cards():
    print(card.uuid, card.model, card.memory_mib, sep=",")
"""


def test_cards_are_found_through_links_that_are_absolute_within_the_drivers_root(tmp_path, pytestconfig):
    machine = Machine.create(tmp_path / "node", cards=["T4", "A100-40GB"])
    link = machine.library_dir / LIBRARY
    real = link.resolve().rename(machine.library_dir / "nvml.real")
    link.unlink(missing_ok=True)
    link.symlink_to("/alternative")
    (machine.root / "alternative").symlink_to(f"/{real.relative_to(machine.root)}")
    command = [sys.executable, "-c", DISCOVER, machine.root]
    output = subprocess.check_output(command, cwd=pytestconfig.rootpath / "runtime", text=True)
    assert output.splitlines() == [
        f"{machine.uuids[0]},NVIDIA-Tesla T4,15360",
        f"{machine.uuids[1]},NVIDIA A100-SXM4-40GB,40960",
    ]


def test_a_missing_driver_names_the_setting(tmp_path):
    with pytest.raises(NoDriver, match="nvidiaDriverRoot"):
        load_driver(tmp_path)
