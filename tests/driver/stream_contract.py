"""Kernel time, as streams and events show it."""

import time

from cuda.bindings import driver as cu

from tests.driver.calls import launch, ok, outcome

LONG = 300  # milliseconds: still running at the next line, even on a busy host


def record(stream, flags=0):
    event = ok(cu.cuEventCreate(flags))
    ok(cu.cuEventRecord(event, stream))
    return event


def test_a_launch_returns_before_its_kernel_ends(spin, stream):
    start = time.monotonic()
    ok(launch(spin, LONG, stream))
    event = record(stream)
    assert [outcome(cu.cuStreamQuery(stream)), outcome(cu.cuEventQuery(event))] == ["NOT_READY"] * 2
    ok(cu.cuEventSynchronize(event))
    assert time.monotonic() - start >= LONG / 1000
    assert outcome(cu.cuStreamQuery(stream)) == "SUCCESS"


def test_events_are_stamped_in_the_cards_time_however_late_they_are_read(spin, stream):
    ok(launch(spin, LONG, stream))
    before = record(stream)
    ok(launch(spin, 20, stream))
    after = record(stream)
    assert outcome(cu.cuEventElapsedTime(before, after)) == "NOT_READY"
    time.sleep(LONG / 1000 + 0.05)
    assert 20 <= ok(cu.cuEventElapsedTime(before, after)) < 21


def test_only_recorded_timing_events_have_a_time(stream):
    fresh, untimed = ok(cu.cuEventCreate(0)), record(stream, cu.CUevent_flags.CU_EVENT_DISABLE_TIMING)
    timed = record(stream)
    ok(cu.cuStreamSynchronize(stream))
    assert outcome(cu.cuEventQuery(fresh)) == "SUCCESS"
    assert [outcome(cu.cuEventElapsedTime(event, timed)) for event in (fresh, untimed)] == ["INVALID_HANDLE"] * 2


def test_the_legacy_stream_orders_blocking_streams_only(spin, stream):
    blocking = ok(cu.cuStreamCreate(0))
    ok(launch(spin, LONG))
    behind, beside = record(blocking), record(stream)
    ok(cu.cuEventSynchronize(beside))
    assert outcome(cu.cuEventQuery(behind)) == "NOT_READY"
    ok(cu.cuStreamWaitEvent(stream, behind, 0))
    assert outcome(cu.cuEventQuery(record(stream))) == "NOT_READY"


def test_freeing_waits_for_the_contexts_work(spin, stream):
    block = ok(cu.cuMemAlloc(4 << 20))
    ok(launch(spin, 50, stream))
    ok(cu.cuMemFree(block))
    assert outcome(cu.cuStreamQuery(stream)) == "SUCCESS"


def test_the_launch_queue_holds_about_a_thousand_kernels(spin, stream):
    ok(launch(spin, 100, stream))
    first = record(stream)
    for _ in range(1500):
        ok(launch(spin, 0.001, stream))
    assert outcome(cu.cuEventQuery(first)) == "SUCCESS"


def test_an_event_belongs_to_its_context(stream):
    other = ok(cu.cuCtxCreate(None, 0, 0))
    answer = cu.cuEventRecord(ok(cu.cuEventCreate(0)), stream)
    ok(cu.cuCtxDestroy(other))
    assert outcome(answer) == "INVALID_HANDLE"
