"""A card's time is sliced between processes. The figures are the card's own, so a busy host does not change them."""

import pytest

HOG = 'cuda.launch(cuda.kernel("spin"), 1, 1, c_uint64(60 * 10**9)); print(); input()'
TIME_100_MS_OF_WORK = """
    spin, events = cuda.kernel("spin"), [ctypes.c_void_p(), ctypes.c_void_p()]
    for event in events:
        cuda.call("cuEventCreate", byref(event), 0)
    for event, nanoseconds in zip(events, [200_000_000, 100_000_000]):
        cuda.launch(spin, 1, 1, c_uint64(nanoseconds))
        cuda.call("cuEventRecord", event, None)
    cuda.synchronize()
    milliseconds, busy = ctypes.c_float(), c_uint64()
    cuda.call("cuEventElapsedTime", byref(milliseconds), *events)
    cuda.call("simulatedBusyTime", byref(busy), 0)
    assert busy.value == 300_000_000
    print(milliseconds.value)
"""


@pytest.fixture
def hog(start):
    process = start(HOG)
    process.stdout.readline()
    return process


def test_work_takes_twice_as_long_beside_a_busy_neighbour(hog, run):
    assert float(run(TIME_100_MS_OF_WORK)) == pytest.approx(200, abs=2.1)


def test_another_card_is_not_slowed(hog, run):
    assert float(run(TIME_100_MS_OF_WORK, CUDA_VISIBLE_DEVICES="1")) == pytest.approx(100)


def test_a_dead_neighbours_work_is_dropped(start, run):
    hogs = [start(HOG) for _ in range(2)]
    for process in hogs:
        process.stdout.readline()
    for process in hogs:
        process.kill()
        process.wait()
    assert float(run(TIME_100_MS_OF_WORK)) == pytest.approx(100)


def test_nvml_gives_each_process_its_share_while_they_make_no_call(hog, start, run):
    other = start(HOG)
    other.stdout.readline()
    code = """
        from hami.smoke.libraries import Nvml
        nvml, card, count = Nvml(), ctypes.c_void_p(), ctypes.c_uint(4)
        samples = (ctypes.c_uint * 8 * 4)()  # the PID is word 0 and the percentage word 4
        nvml.call("nvmlDeviceGetHandleByIndex_v2", 0, byref(card))
        time.sleep(0.1)
        since = time.time_ns() // 1000
        time.sleep(0.25)
        nvml.call("nvmlDeviceGetProcessUtilization", card, samples, byref(count), c_uint64(since))
        print(*(f"{sample[0]}:{sample[4]}" for sample in samples[: count.value]))
    """
    assert set(run(code).split()) == {f"{hog.pid}:50", f"{other.pid}:50"}
