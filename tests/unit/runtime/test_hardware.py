"""The agent's view of a simulated machine. A process can load only one driver, so each test forks."""

import asyncio
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import pytest

from hami.agent import startup
from hami.agent.driver import load_driver
from hami.agent.faults import announce
from hami.agent.health import HealthProbe, XidFilter
from hami.agent.inventory import take_inventory
from hami.agent.readiness import Readiness
from hami.model.grants import Slice
from hami.model.node_config import NodeConfig
from hami.model.pods import read_pod
from simulator.machine import Machine
from tests.support.agent import agent_settings
from tests.support.objects import container, pod

_scenario = None


def _play():
    return _scenario()


def in_child(scenario):
    global _scenario
    _scenario = scenario
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_play).result()


def inventory_of(machine, config=None, *, with_mig=False):
    load_driver(machine.root)
    return take_inventory(config or NodeConfig(), with_mig=with_mig)


def test_a_nodes_configuration_filters_scales_and_fills_in_memory(tmp_path):
    machine = Machine.create(tmp_path / "node", ["T4", "T4", "T4", "GB10"])
    config = NodeConfig(4, 1.5, 2, 1000, hidden_uuids=(machine.uuids[0],), hidden_indexes=(2,))
    cards = in_child(lambda: inventory_of(machine, config).cards)
    assert [(card.index, card.memory_mib, card.slots, card.cores) for card in cards] == [
        (1, 23040, 4, 200),
        (3, 1500, 4, 200),
    ]
    assert [card.index for card in in_child(lambda: inventory_of(machine).cards)] == [0, 1, 2]


def test_numa_nodes_and_links(tmp_path):
    machine = Machine.create(tmp_path / "node", ["A100-40GB"] * 4, numa_nodes=2, nvlink="pairs")
    cards, links = in_child(lambda: ((found := inventory_of(machine)).cards, found.links))
    first, second, third, _ = machine.uuids
    assert [card.numa for card in cards] == [0, 0, 1, 1]
    assert (links[first, second], links[second, first], links[first, third]) == (1250, 1250, 10)


@pytest.mark.parametrize("with_mig", [False, True])
def test_a_partitioned_card_is_offered_only_as_instances_and_only_when_mixed(tmp_path, with_mig):
    machine = Machine.create(tmp_path / "node", ["A100:1g.5gb+3g.20gb", "T4"])
    cards, instances = in_child(lambda: ((found := inventory_of(machine, with_mig=with_mig)).cards, found.instances))
    assert [card.uuid for card in cards] == machine.uuids[1:]
    offered = list(zip(machine.mig_uuids, ["nvidia.com/mig-1g.5gb", "nvidia.com/mig-3g.20gb"], strict=True))
    assert [(one.uuid, one.resource) for one in instances] == (offered if with_mig else [])


def test_a_fault_marks_one_card_until_it_recovers(tmp_path):
    machine = Machine.create(tmp_path / "node", ["T4", "T4"])

    def scenario():
        probe, seen = HealthProbe(inventory_of(machine).card_uuids(), XidFilter(), quiet_seconds=0.5), []
        for step in (lambda: machine.raise_xid(0, 31), lambda: machine.raise_xid(0, 48), lambda: machine.lose(1)):
            step()
            seen.append(probe.faults())
            time.sleep(0.5 if seen[-1] else 0)
        machine.heal(1)
        seen.append(probe.faults())
        machine.raise_xid(1, 95)
        return [*seen, probe.faults()]

    first, second = machine.uuids
    assert in_child(scenario) == [
        {},
        {first: "reported Xid 48"},
        {second: "does not answer (GPU is lost)"},
        {},
        {second: "reported Xid 95"},
    ]


@pytest.mark.parametrize(
    ("disabled", "enabled", "counted"),
    [("", "", [48, 79]), ("48, 5", "", [79]), ("all", "", []), ("XIDs", "79", [79]), ("48", "all", [13, 48, 79])],
)
def test_hamis_variables_choose_the_xids(disabled, enabled, counted):
    xids = XidFilter.from_environment({"DP_DISABLE_HEALTHCHECKS": disabled, "DP_ENABLE_HEALTHCHECKS": enabled})
    assert [xid for xid in (13, 48, 79) if xids.counts(xid)] == counted


def test_events_name_a_faulty_cards_tenants_and_no_others():
    class Recorder(list):
        def warn(self, subject, reason, message, kind="Pod"):
            self.append((kind, subject.name, reason, message.rpartition("tenants: ")[2] if kind == "Node" else ""))

        note = warn

    def on(uuid):
        return read_pod(pod(f"on-{uuid}", container(gpumem=1), grant={"main": (Slice(uuid, 1, 0),)}))

    events = Recorder()
    announce(
        {"c": "reported Xid 48"},
        {"a": "reported Xid 79", "c": "reported Xid 48"},
        "n1",
        [on("a"), on("b"), on("c")],
        events,
    )
    assert events == [("Node", "n1", "GpuUnhealthy", "team/on-a"), ("Pod", "on-a", "GpuUnhealthy", "")]


@pytest.mark.parametrize(
    ("cards", "obstacle"), [(None, "waiting for the driver: no libnvidia-ml"), ([], "finds no card")]
)
def test_the_agent_waits_with_a_reason_and_starts_afresh_when_the_driver_changes(
    tmp_path, monkeypatch, cards, obstacle
):
    monkeypatch.setattr(startup, "_RETRY_SECONDS", 0.02)
    root = tmp_path / "node"
    machine = cards is not None and Machine.create(root, cards)
    root.mkdir(exist_ok=True)
    (root / "config.json").touch()
    settings = agent_settings(root)

    async def scenario():
        readiness = Readiness()
        waiting = asyncio.create_task(startup.wait_for_inventory(settings, None, readiness))
        await asyncio.sleep(0)
        answer = await readiness.answer(None)
        machine.reinstall(["T4"], "570.172.08") if machine else Machine.create(root, ["T4"])
        outcome = (await asyncio.gather(waiting, return_exceptions=True))[0]
        return answer.status, answer.text, str(outcome) if machine else len(outcome.cards)

    status, text, outcome = in_child(lambda: asyncio.run(scenario()))
    assert (status, obstacle in text, outcome) == (503, True, "the driver changed" if machine else 1)


@pytest.mark.parametrize(
    ("mode", "labelled", "is_offered"), [("1", False, False), ("1", True, True), ("0", False, True)]
)
def test_an_enforcing_node_offers_no_card_until_the_shim_is_labelled(tmp_path, mode, labelled, is_offered):
    root = Machine.create(tmp_path / "node", ["T4"]).root
    (root / "config.json").touch()
    (root / "sys/fs/selinux").mkdir(parents=True)
    (root / "sys/fs/selinux/enforce").write_text(mode)

    async def scenario():
        readiness = Readiness()
        settings = agent_settings(root, selinuxLabelled=labelled)
        waiting = asyncio.create_task(startup.wait_for_inventory(settings, None, readiness))
        await asyncio.sleep(0)
        return waiting.done(), "selinux.enabled" in (await readiness.answer(None)).text

    assert in_child(lambda: asyncio.run(scenario())) == (is_offered, not is_offered)
