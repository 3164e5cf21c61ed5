"""ttrpc messages on NRI's multiplexed socket.

The socket carries two byte streams, each cut into frames at any point, and each stream carries ttrpc messages.
No length is believed beyond the limits below, so a connection never buffers more than about 8 MiB a stream.
"""

import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass

TO_PLUGIN, TO_RUNTIME = 1, 2  # The streams, named by where their calls go.
REQUEST, RESPONSE = 1, 2

_FRAME_HEADER = struct.Struct(">II")  # stream, length
_MESSAGE_HEADER = struct.Struct(">IIBx")  # length, call, kind, unused flags
LARGEST_MESSAGE = 4 << 20
LARGEST_FRAME = _MESSAGE_HEADER.size + LARGEST_MESSAGE
# The runtime hands each frame to one read of a 4 KiB buffer, and drops a plugin whose frame does not fit.
LARGEST_SENT_FRAME = 4096


class ProtocolError(ConnectionError):
    """The other end broke the protocol, so the connection is of no more use."""


@dataclass(frozen=True)
class Message:
    stream: int
    call: int
    kind: int
    body: bytes


def send(connection: socket.socket, message: Message) -> None:
    _check_size("message", len(message.body), LARGEST_MESSAGE)
    data = _MESSAGE_HEADER.pack(len(message.body), message.call, message.kind) + message.body
    pieces = (data[start : start + LARGEST_SENT_FRAME] for start in range(0, len(data), LARGEST_SENT_FRAME))
    connection.sendall(b"".join(_FRAME_HEADER.pack(message.stream, len(piece)) + piece for piece in pieces))


def receive(connection: socket.socket) -> Iterator[Message]:
    """Ends only by raising OSError."""
    streams = {TO_PLUGIN: bytearray(), TO_RUNTIME: bytearray()}
    while True:
        stream, length = _FRAME_HEADER.unpack(_read(connection, _FRAME_HEADER.size))
        _check_size("frame", length, LARGEST_FRAME)
        if stream not in streams:
            raise ProtocolError(f"a frame names stream {stream}, which NRI does not have")
        streams[stream] += _read(connection, length)
        yield from _take_messages(stream, streams[stream])


def _take_messages(stream: int, pending: bytearray) -> Iterator[Message]:
    while len(pending) >= _MESSAGE_HEADER.size:
        length, call, kind = _MESSAGE_HEADER.unpack_from(pending)
        _check_size("message", length, LARGEST_MESSAGE)
        end = _MESSAGE_HEADER.size + length
        if len(pending) < end:
            return
        body = bytes(pending[_MESSAGE_HEADER.size : end])
        del pending[:end]
        yield Message(stream, call, kind, body)


def _read(connection: socket.socket, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (piece := connection.recv(size - len(data))):
            raise ConnectionResetError("the runtime closed the connection")
        data += piece
    return data


def _check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise ProtocolError(f"a {what} of {size} bytes is over the limit of {limit}")
