"""The real pynvml on the simulated driver, in a process of its own because a driver cannot be unloaded."""

import subprocess
import sys

from simulator.machine import Machine

MEASURE = """
import pathlib, sys
from hami.agent.discovery import discover_cards
from hami.agent.driver import load_driver
from hami.agent.control.readings import Meters
from hami.agent.monitor.accounts import Statement
from hami.agent.monitor.metrics import card_samples
from hami.model.node_config import NodeConfig
from hami.smoke.libraries import Cuda
load_driver(pathlib.Path(sys.argv[1]))
cards = {card.uuid: card for card in discover_cards(NodeConfig(preconfigured_memory_mib=1000))}
cuda = Cuda()
with cuda.context(0):
    cuda.allocate(1000 << 20)
    for uuid, reading in Meters(pathlib.Path("/proc")).measure(cards).items():
        names = {name for name, _, _ in card_samples("n1", [cards[uuid]], Statement())}
        held = sum(process.memory_bytes for process in reading.processes.values())
        print(held >> 20, "hami_host_gpu_memory_used_bytes" in names)
"""


def test_a_process_is_measured_on_its_own_card(tmp_path, pytestconfig):
    machine = Machine.create(tmp_path / "node", ["T4", "A100-40GB", "GB10"], context_mib=100)
    command = [sys.executable, "-c", MEASURE, machine.root]
    output = subprocess.check_output(command, cwd=pytestconfig.rootpath / "runtime", env=machine.env, text=True)
    assert output.splitlines() == ["1100 True", "0 True", "0 False"]
