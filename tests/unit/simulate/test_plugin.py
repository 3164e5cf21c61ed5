"""The plugin against a runtime whose bytes are written out here, apart from the plugin's own tables."""

import socket
import struct
import threading

import pytest

from simulator.cluster import framing, messages, plugin

SERVICE = b"nri.pkg.api.v1alpha1.Plugin"
MORE_IN_REQUEST, MORE_IN_RESPONSE = b"\x18\x01", b"\x10\x01"


def field(number, content):
    length, prefix = len(content), bytearray([number << 3 | 2])
    while length > 127:
        prefix.append(length & 127 | 128)
        length >>= 7
    return bytes(prefix) + bytes([length]) + content


class Runtime:
    def __init__(self, adjust):
        self.connection, theirs = socket.socketpair()
        self.connection.settimeout(20)
        self.replies = self.connection.makefile("rb")
        self.registered = threading.Event()
        self.frame_sizes = []
        self.thread = threading.Thread(target=self._run_plugin, args=(theirs, adjust), daemon=True)
        self.thread.start()
        self.registration = self.read(stream=2)

    def _run_plugin(self, connection, adjust):
        with connection:
            try:
                plugin.serve(connection, adjust, self.registered.set)
            except OSError as error:
                self.error = error

    def read(self, stream):
        data = b""
        while len(data) < 10 or len(data) < 10 + int.from_bytes(data[:4]):
            found, size = struct.unpack(">II", self.replies.read(8))
            assert found == stream
            self.frame_sizes.append(size)
            data += self.replies.read(size)
        return struct.unpack(">IB", data[4:9]), data[10:]

    def write(self, stream, call, kind, body, frame_size=1 << 22):
        data = struct.pack(">IIBB", len(body), call, kind, 0) + body
        for start in range(0, len(data), frame_size):
            piece = data[start : start + frame_size]
            self.connection.sendall(struct.pack(">II", stream, len(piece)) + piece)

    def call(self, method, payload=b"", **options):
        self.write(1, 7, 1, field(1, SERVICE) + field(2, method) + field(3, payload), **options)
        header, body = self.read(stream=1)
        assert header == (7, 2)
        return body

    def failure(self):
        self.thread.join(20)
        return str(self.error)


@pytest.fixture
def connect():
    runtimes = []

    def start(adjust=None):
        runtimes.append(Runtime(adjust))
        return runtimes[-1]

    yield start
    for runtime in runtimes:
        runtime.replies.close()
        runtime.connection.close()


def test_it_registers_and_asks_only_for_new_containers(connect):
    runtime = connect()
    name = field(1, b"hami-simulator") + field(2, b"50")
    call = field(1, b"nri.pkg.api.v1alpha1.Runtime") + field(2, b"RegisterPlugin") + field(3, name)
    assert runtime.registration == ((1, 1), call)
    runtime.write(2, 1, 2, b"")
    assert runtime.call(b"Configure") == field(2, b"\x10\x08")


def test_it_counts_as_registered_only_after_the_last_part_of_the_nodes_state(connect):
    runtime = connect()
    pods = field(1, field(2, b"x" * (framing.LARGEST_MESSAGE - 100)))
    assert runtime.call(b"Synchronize", pods + MORE_IN_REQUEST) == field(2, MORE_IN_RESPONSE)
    assert runtime.call(b"StateChange") == b""
    assert not runtime.registered.is_set()
    assert runtime.call(b"Synchronize") == b""
    assert runtime.registered.wait(20)


@pytest.mark.parametrize("frame_size", [1, 9, 4096])
def test_messages_are_cut_into_frames_at_any_point(connect, frame_size):
    def adjust(pod, container):
        return messages.CreateResponse(adjust={"mounts": [{"destination": (pod.name + container.name) * 2000}]})

    runtime = connect(adjust)
    request = field(1, field(2, b"pod")) + field(2, field(3, b"main"))
    answer = runtime.call(b"CreateContainer", request, frame_size=frame_size)
    assert answer == field(2, field(1, field(3, field(1, b"podmain" * 2000))))
    assert max(runtime.frame_sizes) == 4096


@pytest.mark.parametrize("payload", [b"", b"\xff\xff"], ids=["the rules fail", "the request is garbled"])
def test_it_fails_open(connect, payload):
    runtime = connect(lambda *_: 1 / 0)
    assert runtime.call(b"CreateContainer", payload) == b""
    assert runtime.call(b"Configure")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (struct.pack(">II", 1, (4 << 20) + 11), "a frame of 4194315 bytes is over the limit"),
        (struct.pack(">IIIIBB", 1, 10, (4 << 20) + 1, 1, 1, 0), "a message of 4194305 bytes is over the limit"),
        (struct.pack(">II", 3, 0), "stream 3"),
        (struct.pack(">IIIIBB", 1, 11, 1, 1, 1, 0) + b"\xff", "cannot be decoded"),
        (struct.pack(">II", 1, 100) + b"cut short", "closed the connection"),
    ],
)
def test_a_broken_connection_is_given_up(connect, data, reason):
    runtime = connect()
    runtime.connection.sendall(data)
    runtime.connection.shutdown(socket.SHUT_WR)
    assert reason in runtime.failure()


def test_a_refused_registration_is_told(connect):
    runtime = connect()
    runtime.write(2, 1, 2, field(1, b"\x08\x02" + field(2, b"not allowed")))
    assert runtime.failure() == "the runtime refused the plugin: not allowed"
