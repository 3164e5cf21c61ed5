"""Shares of GPU time. The margins are wide, for busy machines; tests/gpu and the benchmark measure accuracy."""

import time

import pytest

from hami.agent.control.files import CardFeedback, write_feedback
from tests.shim.harness import GIB, SUCCESS, eventually
from tests.shim.launches import STYLES

CAP = 30
CAPPED = pytest.approx(CAP, abs=15)
UNCAPPED = 60


def on_own_card(node, card, **settings):
    """Loads on different cards do not disturb each other, so one test can run many at once."""
    container = node.container(cards={card: 4 * GIB}, **settings)
    return container, lambda **variables: container.start(CUDA_VISIBLE_DEVICES=str(card), **variables)


def shares(processes, kernel_ms=10, seconds=1.2, warm_up=0.5):
    return [process.result() for process in [each.begin("load", kernel_ms, seconds, warm_up) for each in processes]]


def tell(container, age=0.0, **advice):
    write_feedback(container.directory, time.monotonic_ns() - int(age * 1e9), [CardFeedback(**advice)], [])


def test_every_way_to_launch_is_capped(make_node):
    node = make_node(["T4"] * len(STYLES))
    processes = {style: on_own_card(node, card, cores=CAP, policy="force")[1]() for card, style in enumerate(STYLES)}

    for style, process in processes.items():
        process.begin("load", 1 if style == "graph" else 10, 1.5, 0.5, style)

    assert {style: process.result() for style, process in processes.items()} == dict.fromkeys(STYLES, CAPPED)


def test_short_and_long_kernels_get_the_same_share(make_node):
    lengths = (0.1, 2, 100)
    node = make_node(["T4"] * len(lengths))
    processes = [on_own_card(node, card, cores=CAP, policy="force")[1]() for card in range(len(lengths))]

    for kernel_ms, process in zip(lengths, processes, strict=True):
        process.begin("load", kernel_ms, 1.2, 0.5)

    assert [process.result() for process in processes] == [CAPPED] * len(lengths)


def test_a_containers_processes_share_one_cap(node):
    container = node.container(4 * GIB, CAP, "force")

    assert sum(shares([container.start() for _ in range(3)], kernel_ms=4, seconds=1.5)) == CAPPED


def test_policies_alone_on_a_card(make_node):
    node = make_node(["T4"] * 5)
    cases = [("force", {}), ("default", {}), ("disable", {})]
    cases += [
        ("default", {"GPU_CORE_UTILIZATION_POLICY": "FORCE"}),
        ("force", {"GPU_CORE_UTILIZATION_POLICY": "disable"}),
    ]
    starters = [on_own_card(node, card, cores=CAP, policy=policy)[1] for card, (policy, _) in enumerate(cases)]
    node.agent(period=0.2)

    forced, default, disabled, tightened, loosened = shares(
        [start(**variables) for start, (_, variables) in zip(starters, cases, strict=True)]
    )

    assert (forced, tightened, loosened) == (CAPPED,) * 3
    assert min(default, disabled) > UNCAPPED


def test_variables_alone_cap_and_disable(node):
    capped, disabled = (
        node.standalone(CUDA_DEVICE_SM_LIMIT=str(CAP), CUDA_VISIBLE_DEVICES=str(card), **policy).start()
        for card, policy in enumerate([{}, {"GPU_CORE_UTILIZATION_POLICY": "disable"}])
    )

    capped_share, disabled_share = shares([capped, disabled])

    assert capped_share == CAPPED
    assert disabled_share > UNCAPPED


def test_contending_containers_get_their_shares(node):
    processes = [node.container(GIB, cores).start() for cores in (20, 80)]
    node.agent(period=0.4)

    small, large = shares(processes, seconds=2.5, warm_up=1.6)

    assert small == pytest.approx(20, abs=7)
    assert large > 50


def test_a_driver_that_reports_no_use_does_not_void_the_cap(make_node):
    node = make_node(["T4"] * 2)
    containers, starters = zip(*(on_own_card(node, card, cores=15) for card in range(2)), strict=True)
    processes = [start().begin("load", 10, 1.2, 1) for start in starters]

    while not all(process.has_answered(0.2) for process in processes):
        for rivals, container in enumerate(containers):
            tell(container, contended=True, rivals=rivals, busy_ns=0)

    alone, beside_one = (process.result() for process in processes)
    assert alone < 22
    assert beside_one < 55


def test_a_higher_priority_pauses_a_lower_one(node):
    high, low = (node.container(GIB, priority=priority).start() for priority in (0, 1))
    node.agent(period=0.2)
    high.launch(kernel_ms=60_000)

    def is_held_back():
        answered = low.begin("launch").has_answered(0.7)
        if answered:
            low.result()
        return not answered

    eventually(is_held_back)
    assert high.begin("launch").has_answered(10)


def test_time_used_while_uncapped_is_not_owed_later(node):
    container = node.container(GIB, 2)
    process = container.start()
    process.launch(kernel_ms=800)
    tell(container, contended=False)
    assert process.call("cuCtxSynchronize") == SUCCESS

    tell(container, contended=True)
    time.sleep(0.2)

    assert process.launch() < 20  # Paying for the kernel would take 35 seconds.


def test_a_pause_ends_when_the_agent_dies(node):
    container = node.container(GIB)
    tell(container, paused=True)
    process = container.start()

    assert not process.begin("launch").has_answered(0.5)
    tell(container, age=4.5, paused=True)
    assert process.result() > 0.5


def test_the_default_policy_caps_when_the_agent_is_dead_or_unreadable(make_node):
    node = make_node(["T4"] * 4)
    containers, starters = zip(*(on_own_card(node, card, cores=CAP) for card in range(4)), strict=True)
    tell(containers[0], age=60, paused=True)
    tell(containers[1], age=-3600, paused=True)  # As after a reboot.
    tell(containers[2], paused=True)
    with (containers[2].directory / "feedback").open("r+b") as torn:
        torn.seek(100)
        torn.write(b"x")
    (containers[3].directory / "feedback").unlink()

    assert shares([start() for start in starters]) == [CAPPED] * 4


def test_a_short_request_under_the_cap_is_not_delayed(node):
    process = node.container(GIB, 1, "force").start()

    assert process.launch(kernel_ms=1, count=20) < 1  # Without savings it would take two seconds.


def test_a_flood_of_launches_cannot_run_ahead_of_the_cap(node):
    process = node.container(GIB, 50, "force").start()

    assert process.launch(kernel_ms=50, count=16) > 0.8


def test_nor_can_a_flood_of_streams(node):
    process = node.container(GIB, 50, "force").start()

    assert process.launch(kernel_ms=2, count=500, style="new_streams") > 0.8


def test_work_that_never_ends_does_not_block_later_launches(node):
    container = node.container(2 * GIB, 10, "force")
    process, sibling = container.start(), container.start()
    process.launch(kernel_ms=3_600_000)
    time.sleep(0.5)

    sibling.begin("launch")

    assert process.launch() < 30
    assert sibling.result() < 30
    assert "the core limit waits until it ends" in process.errors


def test_a_containers_cards_stop_together(node):
    container = node.container(cores=20, policy="force", cards={0: GIB, 1: GIB})
    spender, sibling = container.start(0), container.start(1)
    spender.launch(kernel_ms=500)
    assert spender.call("cuCtxSynchronize") == SUCCESS

    time.sleep(0.1)

    assert sibling.launch() > 0.3


def test_a_context_can_end_while_its_work_is_being_watched(node):
    process = node.container(GIB, 90, "force").start()

    for _ in range(20):
        process.launch(kernel_ms=2, count=3)
        assert process.call("cuDevicePrimaryCtxReset_v2", 0) == SUCCESS
        assert process.open() == SUCCESS
    process.launch(kernel_ms=200)

    assert process.finish() == 0
