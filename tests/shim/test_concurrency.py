"""Races, kills and forks."""

import random
import signal
import subprocess
import time

import pytest

from tests.shim.harness import GIB, MIB, OUT_OF_MEMORY, SUCCESS, eventually

FORK_A_SLEEPER = """
answer = os.fork()
if not answer:
    os.read(0, 1)
    os._exit(0)
"""


@pytest.mark.parametrize(("threads", "processes"), [(8, 1), (1, 2), (2, 3)])
def test_exactly_one_racer_wins_the_last_space(node, compile_program, threads, processes):
    result = node.container(4 * GIB).run(compile_program("stress"), "race", str(threads), str(processes))

    assert result.stdout == "1 1\n", result.stderr


def test_kills_at_any_moment_hang_nobody_and_leak_nothing(node, compile_program):
    container = node.container(4 * GIB, 90, "force")
    survivor, chance = container.start(), random.Random(1)
    free = survivor.free()

    def churn(threads):
        command = [compile_program("stress"), "churn", str(threads), "1"]
        return subprocess.Popen(command, env=container.environment, stderr=subprocess.PIPE, text=True)

    def kill(process):
        process.kill()
        errors = process.communicate()[1]
        node.shim.check(errors)
        assert process.returncode == -signal.SIGKILL, errors

    steady = churn(3)
    try:
        for _ in range(100):
            victim = churn(2)
            time.sleep(chance.random() ** 2 * (0.08 if node.shim.runtime else 0.02))  # From before cuInit onwards.
            kill(victim)
            assert survivor.allocate(2 * MIB) in (SUCCESS, OUT_OF_MEMORY)
    finally:
        kill(steady)

    survivor.release()
    assert survivor.free() == free
    assert survivor.allocate(free) == SUCCESS
    assert survivor.launch(count=100) < 30


def test_a_process_stuck_or_killed_in_start_up_holds_nobody_up(make_node):
    container = make_node(context_ms=600_000).container(GIB)
    stuck, watcher = container.spawn().begin("open"), container.spawn()
    eventually(lambda: watcher.nvml_memory()["used"])

    assert [container.spawn().call("cuInit", 0) for _ in range(2)] == [SUCCESS] * 2
    stuck.kill()
    assert watcher.nvml_memory()["used"] == 0


def test_many_processes_make_their_contexts_at_the_same_time(make_node):
    container = make_node(context_ms=600_000).container(40 * GIB)
    processes, watcher = [container.spawn().begin("open") for _ in range(12)], container.spawn()

    eventually(lambda: watcher.nvml_processes().keys() == {process.pid for process in processes}, seconds=60)


def test_a_process_stays_limited_after_others_have_come_and_gone(node):
    container = node.container(4 * GIB)
    first, second, third = container.start(), container.start(), container.start()
    first.finish()
    assert second.allocate(4 * GIB) == OUT_OF_MEMORY
    newcomer = container.start()

    assert third.allocate(third.free()) == SUCCESS

    assert [process.allocate(MIB) for process in (second, third, newcomer)] == [OUT_OF_MEMORY] * 3


def test_a_forked_child_does_not_keep_its_dead_parents_memory(node):
    container = node.container(2 * GIB, 50, "force")
    parent, watcher = container.start(), container.spawn()
    assert parent.evaluate(FORK_A_SLEEPER) > 0

    parent.popen.kill()  # Its input stays open, so the child lives on.
    parent.popen.wait()

    eventually(lambda: watcher.nvml_memory()["used"] == 0)
    parent.kill()


def test_a_child_that_ends_leaves_its_parents_account_alone(node):
    parent = node.container(GIB, 50, "force").start()
    assert parent.allocate(parent.free()) == SUCCESS

    status = parent.evaluate("answer = os.wait()[1] if os.fork() else ctypes.CDLL(None).exit(0)")

    assert (status, parent.free()) == (0, 0)


def test_closing_unknown_descriptors_does_not_free_the_account(node):
    container = node.container(2 * GIB)
    process = container.start()
    assert process.allocate(process.free()) == SUCCESS

    closed = process.evaluate("""
answer = [int(fd) for fd in os.listdir("/proc/self/fd") if os.path.realpath(f"/proc/self/fd/{fd}").endswith("/region")]
os.close(*answer)
""")

    assert closed
    assert container.spawn().open() == OUT_OF_MEMORY


def test_modules_are_charged_while_a_neighbour_changes_the_cards_free_memory(node):
    """On different cores, so that the neighbour disturbs most readings."""
    process, neighbour = node.container(8 * GIB).start(), node.container(4 * GIB).start()
    neighbour.evaluate("""
import os, random, threading
churning = threading.Event()
def churn(cuda=program.cuda, sizes=random.Random(1)):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    program.open(0)
    blocks = []
    while True:
        blocks.append(cuda.new.cuMemAlloc_v2(sizes.randrange(1, 40) << 21))
        if len(blocks) > 20:
            cuda.cuMemFree_v2(blocks.pop(0))
            churning.set()
threading.Thread(target=churn, daemon=True).start()
churning.wait()
""")

    charges = process.evaluate("""
import os
from tests.shim import allocations
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
answer = []
for _ in range(600):
    free = program.free()
    allocations.module(program.cuda, 8 << 20)
    answer.append(free - program.free())
""")

    # A load that seems to take nothing is not repeated, and a neighbour can free just as much at that moment.
    assert sum(charges) == pytest.approx(600 * 8 * MIB, rel=0.05)
    assert charges.count(0) <= 40
    assert len([charge for charge in charges if charge not in (0, 8 * MIB)]) <= 6
