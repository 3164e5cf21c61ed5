"""Shares of GPU time and overhead. A share is throughput over that of the same load alone without the shim."""

from statistics import median

import pytest

from tests.shim.harness import GIB, SUCCESS

TOLERANCE = 3  # points
SECONDS = 3
MEMORY = 16 * GIB


def full_speed(node, kernel_ms, style="kernel"):
    process = node.spawn()
    assert process.open() == SUCCESS
    share = process.load(kernel_ms, 0.5, warm_up=0.05, style=style)
    process.finish()
    return share / 100


def time_to_spend_savings(cores):
    return 0.2 + 15 / cores


def training_step(process, seconds):
    return process.begin("evaluate", f"from tests.gpu.training import *; answer = seconds_per_step({seconds})")


@pytest.mark.parametrize(
    ("cores", "kernel_ms", "style"),
    [
        *((cores, kernel_ms, "kernel") for cores in (10, 30, 70) for kernel_ms in (0.05, 2)),
        (30, 200, "kernel"),
        *((30, 1, style) for style in ("graph", "per_thread", "several_streams", "beside_a_capture", "legacy")),
        (30, 20, "copied_back"),
    ],
)
def test_share_alone(node, report, cores, kernel_ms, style):
    unlimited = full_speed(node, kernel_ms, style)
    process = node.container(MEMORY, cores, "force").start()

    share = process.load(kernel_ms, SECONDS, time_to_spend_savings(cores), style) / unlimited

    report(f"{share:.1f}%")
    assert share == pytest.approx(cores, abs=TOLERANCE)


def test_share_of_three_processes(node, report):
    unlimited = full_speed(node, 1)
    container = node.container(MEMORY, 30, "force")
    processes = [container.start() for _ in range(3)]

    share = sum(process.result() for process in [each.begin("load", 1, 4, 1) for each in processes]) / unlimited

    report(f"{share:.1f}%")
    assert share == pytest.approx(30, abs=TOLERANCE)


@pytest.mark.parametrize(("kernel_ms", "policy"), [(0.05, "force"), (2, "force"), (20, "default")])
def test_share_of_30_beside_70(node, report, kernel_ms, policy):
    unlimited = full_speed(node, kernel_ms)
    processes = [node.container(MEMORY, cores, policy).start() for cores in (30, 70)]
    node.agent()

    shares = [process.result() / unlimited for process in [each.begin("load", kernel_ms, 6, 7) for each in processes]]

    report(f"{shares[0]:.1f}% and {shares[1]:.1f}%")
    # Switching between two contexts costs a full card some of its time, which neither can have.
    assert sum(shares) > 90
    assert [100 * share / sum(shares) for share in shares] == pytest.approx([30, 70], abs=TOLERANCE)


def test_a_higher_priority_takes_the_card(node, report):
    unlimited = full_speed(node, 2)
    processes = [node.container(MEMORY, priority=priority).start() for priority in (0, 1)]
    node.agent()
    processes[1].begin("load", 2, 5)

    share = processes[0].load(2, 1.5, warm_up=3) / unlimited

    report(f"{share:.1f}%")
    assert share > 95
    assert processes[1].result() > 0


def test_pytorch_training(node, report):
    plain, limited = node.spawn(), node.container(MEMORY).spawn()
    capped = node.container(MEMORY, 30, "force").spawn()
    node.agent()
    for process in [training_step(each, 1) for each in (plain, limited, capped)]:
        process.result()

    rounds = [[training_step(each, 0.2).result() for each in (plain, limited, limited, plain)] for _ in range(10)]
    ratio = median((second + third) / (first + fourth) for first, second, third, fourth in rounds)
    step = median(times[0] for times in rounds)
    training_step(capped, 2).result()
    share = 100 * step / training_step(capped, 4).result()

    report(f"{1000 * step:.2f} ms a step; {ratio:.4f} times that under a memory limit; {share:.1f}% under a cap of 30")
    assert ratio < 1.01
    assert share == pytest.approx(30, abs=TOLERANCE)
