"""Which calls a stream capture survives."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from cuda.bindings import driver as cu

from tests.driver.calls import GLOBAL, RELAXED, launch, ok, outcome

UNSAFE_CALLS = {
    "allocate": lambda stream, event: cu.cuMemAlloc(4 << 20),
    "query event": lambda stream, event: cu.cuEventQuery(event),
    "wait for event": lambda stream, event: cu.cuEventSynchronize(event),
    "query stream": lambda stream, event: cu.cuStreamQuery(stream),
    "wait for stream": lambda stream, event: cu.cuStreamSynchronize(stream),
}
SAFE_CALLS = {
    "create event": lambda stream, event: cu.cuEventCreate(0),
    "record event": lambda stream, event: cu.cuEventRecord(event, stream),
    "time event": lambda stream, event: cu.cuEventElapsedTime(event, event),
    "read memory": lambda stream, event: cu.cuMemGetInfo(),
}
SURVIVED = ("SUCCESS", "SUCCESS")
RUINED = ("STREAM_CAPTURE_UNSUPPORTED", "STREAM_CAPTURE_INVALIDATED")


@pytest.fixture
def during_capture(context, stream):
    """The outcomes of a call from another thread, on another stream, and of the capture that it interrupts."""
    other, event = ok(cu.cuStreamCreate(cu.CUstream_flags.CU_STREAM_NON_BLOCKING)), ok(cu.cuEventCreate(0))
    ok(cu.cuEventRecord(event, other))
    ok(cu.cuCtxSynchronize())

    def interrupt(call, thread_mode):
        ok(cu.cuCtxSetCurrent(context))
        ok(cu.cuThreadExchangeStreamCaptureMode(thread_mode))
        return call(other, event)

    def run(call, thread_mode):
        ok(cu.cuStreamBeginCapture(stream, GLOBAL))
        with ThreadPoolExecutor() as threads:
            answer = threads.submit(interrupt, call, thread_mode).result()
        return outcome(answer), outcome(cu.cuStreamEndCapture(stream))

    return run


def test_unsafe_calls_ruin_a_global_capture(during_capture):
    outcomes = {name: during_capture(call, GLOBAL) for name, call in UNSAFE_CALLS.items()}
    assert outcomes == dict.fromkeys(UNSAFE_CALLS, RUINED)


def test_a_relaxed_thread_may_make_unsafe_calls(during_capture):
    outcomes = {name: during_capture(call, RELAXED) for name, call in UNSAFE_CALLS.items()}
    assert outcomes == dict.fromkeys(UNSAFE_CALLS, SURVIVED)


def test_any_thread_may_make_safe_calls(during_capture):
    outcomes = {name: during_capture(call, GLOBAL) for name, call in SAFE_CALLS.items()}
    assert outcomes == dict.fromkeys(SAFE_CALLS, SURVIVED)


def test_no_thread_may_wait_for_the_context_or_query_the_capturing_stream(during_capture, stream):
    assert during_capture(lambda *_: cu.cuCtxSynchronize(), RELAXED) == RUINED
    assert during_capture(lambda *_: cu.cuStreamQuery(stream), RELAXED) == RUINED


def test_a_captured_event_cannot_be_queried(stream):
    event = ok(cu.cuEventCreate(0))
    ok(cu.cuStreamBeginCapture(stream, RELAXED))
    ok(cu.cuEventRecord(event, stream))
    answers = cu.cuEventQuery(event), cu.cuStreamEndCapture(stream)
    assert [outcome(answer) for answer in answers] == ["CAPTURED_EVENT", "STREAM_CAPTURE_INVALIDATED"]


def test_the_legacy_stream_is_closed_while_a_blocking_stream_captures(spin):
    assert outcome(cu.cuStreamBeginCapture(0, RELAXED)) == "STREAM_CAPTURE_UNSUPPORTED"
    blocking = ok(cu.cuStreamCreate(0))
    ok(cu.cuStreamBeginCapture(blocking, RELAXED))
    asked = outcome(cu.cuStreamIsCapturing(0))
    status = ok(cu.cuStreamIsCapturing(blocking)).name
    launched = outcome(launch(spin, 0))
    assert outcome(cu.cuStreamEndCapture(blocking)) == "STREAM_CAPTURE_INVALIDATED"
    assert (asked, launched) == ("STREAM_CAPTURE_IMPLICIT",) * 2
    assert status == "CU_STREAM_CAPTURE_STATUS_ACTIVE"


def test_waiting_for_a_captured_event_draws_a_stream_into_the_capture(spin, stream):
    side, event = ok(cu.cuStreamCreate(cu.CUstream_flags.CU_STREAM_NON_BLOCKING)), ok(cu.cuEventCreate(0))
    ok(cu.cuStreamBeginCapture(stream, GLOBAL))
    for source, target in ((stream, side), (side, stream)):
        ok(launch(spin, 1, source))
        ok(cu.cuEventRecord(event, source))
        ok(cu.cuStreamWaitEvent(target, event, 0))
    assert ok(cu.cuGraphGetNodes(ok(cu.cuStreamEndCapture(stream))))[1] == 2
    assert ok(cu.cuStreamIsCapturing(side)).name == "CU_STREAM_CAPTURE_STATUS_NONE"
