"""What NVML shows a container."""

import time

import pynvml
import pytest

from hami.agent.control.files import ProcessFeedback, write_feedback
from tests.shim.harness import GIB, MIB, SUCCESS, eventually

RAW_LIST = """
nvml = program.nvml
handle, count, rows = nvml.nvmlDeviceGetHandleByIndex(0), ctypes.c_uint(room), ctypes.create_string_buffer(1024)
code = ctypes.CDLL("libnvidia-ml.so.1")[function](handle, byref(count), rows)
answer = code, count.value, int.from_bytes(rows[:4], "little")
"""


def test_memory_is_the_limit_and_the_containers_own_use(node):
    container = node.container(2 * GIB)
    process, watcher = container.start(), container.spawn()
    assert node.container(8 * GIB).start().allocate(4 * GIB) == SUCCESS
    assert process.allocate(process.free() - 100 * MIB) == SUCCESS

    expected = {"total": 2 * GIB, "free": 100 * MIB, "used": 2 * GIB - 100 * MIB}
    assert watcher.nvml_memory() == expected
    assert watcher.nvml_memory(version=pynvml.nvmlMemory_v2) == expected | {"reserved": 0}
    assert "1948MiB /   2048MiB" in container.run(node.nvidia_smi).stdout
    process.kill()
    assert watcher.nvml_memory()["used"] == 0


def test_only_the_containers_live_processes_are_listed(node):
    container = node.container(2 * GIB)
    first, second, watcher = container.start(), container.start(), container.spawn()
    node.container().start()
    assert second.allocate(100 * MIB) == SUCCESS

    listed = watcher.nvml_processes()

    assert listed == {first.pid: listed[first.pid], second.pid: listed[first.pid] + 100 * MIB}
    first.kill()
    assert watcher.nvml_processes().keys() == {second.pid}


@pytest.mark.parametrize("version", ["", "_v2", "_v3"])
def test_each_version_of_the_list_follows_nvmls_sizing_rules(node, version):
    process = node.container().start()
    node.container().start()
    function = f"nvmlDeviceGetComputeRunningProcesses{version}"

    assert process.evaluate(RAW_LIST, function=function, room=0) == (pynvml.NVML_ERROR_INSUFFICIENT_SIZE, 1, 0)
    assert process.evaluate(RAW_LIST, function=function, room=8) == (SUCCESS, 1, process.pid)
    assert process.evaluate(RAW_LIST, function=function.replace("Compute", "Graphics"), room=0) == (SUCCESS, 0, 0)


def test_detail_and_utilisation_lists_hide_neighbours(node):
    container = node.container()
    process, neighbour, watcher, outsider = container.start(), node.container().start(), container.spawn(), node.spawn()
    for busy in (process, neighbour):
        busy.launch(kernel_ms=60_000)
    eventually(lambda: outsider.nvml_busy_pids() == {process.pid, neighbour.pid})

    lists = watcher.evaluate("""
nvml = program.nvml
handle = nvml.nvmlDeviceGetHandleByIndex(0)
details = nvml.nvmlDeviceGetRunningProcessDetailList(handle, nvml.nvmlProcessDetailList_v1, 0)
answer = [{row.pid for row in rows} for rows in (details, nvml.nvmlDeviceGetProcessesUtilizationInfo(handle, 0))]
""")

    assert [*lists, watcher.nvml_busy_pids()] == [{process.pid}] * 3
    write_feedback(container.directory, time.monotonic_ns(), [], [ProcessFeedback(process.pid, 7, 0, 0)])
    assert watcher.nvml_busy_pids() == {7}
