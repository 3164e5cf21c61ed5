"""Asking a running containerd or CRI-O for its configuration.

Nodes have no gRPC library and often no crictl, so this speaks just enough HTTP/2 for one CRI Status call.
"""

from __future__ import annotations

import json
import socket
import struct
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any

_DATA, _HEADERS, _RESET, _SETTINGS, _GO_AWAY, _WINDOW_UPDATE = 0, 1, 3, 4, 7, 8
_END_STREAM, _END_HEADERS = 1, 4
_INITIAL_WINDOW_SIZE = 4
_WINDOW = 1 << 24
_VERBOSE_REQUEST = b"\x00\x00\x00\x00\x02\x08\x01"
_REQUEST_HEADERS = {
    ":method": "POST",
    ":scheme": "http",
    ":path": "/runtime.v1.RuntimeService/Status",
    ":authority": "localhost",
    "content-type": "application/grpc",
    "te": "trailers",
}


def containerd_config(socket_path: str) -> dict[str, Any]:
    """Raises OSError unless a containerd with a working CRI answers."""
    answer = _status(socket_path).decode("utf-8", "replace")
    start = answer.find('{"containerd":')
    if start < 0:
        raise OSError(f"{socket_path} did not answer with containerd's CRI configuration")
    return dict(json.JSONDecoder().raw_decode(answer, start)[0])


def crio_dump(socket_path: str) -> str:
    """CRI-O also serves plain HTTP on its socket."""
    with closing(HTTPConnection("crio")) as connection:
        connection.sock = _connect(socket_path)
        try:
            connection.request("GET", "/config")
            answer = connection.getresponse()
            if answer.status == HTTPStatus.OK:
                return answer.read().decode("utf-8", "replace")
        except HTTPException as error:
            raise OSError(f"{socket_path} did not answer as CRI-O does") from error
    raise OSError(f"{socket_path} answered {answer.status} when asked for CRI-O's configuration")


def listening_pid(socket_path: str) -> int:
    with _connect(socket_path) as connection:
        return int(struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])


def _connect(socket_path: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(10)
    try:
        connection.connect(socket_path)
    except OSError:
        connection.close()
        raise
    return connection


def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def _status(socket_path: str) -> bytes:
    headers = b"".join(
        b"\x00%c%s%c%s" % (len(name), name.encode(), len(value), value.encode())
        for name, value in _REQUEST_HEADERS.items()
    )
    with _connect(socket_path) as connection, connection.makefile("rb") as replies:
        connection.sendall(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + _frame(_SETTINGS, 0, 0, struct.pack(">HI", _INITIAL_WINDOW_SIZE, _WINDOW))
            + _frame(_WINDOW_UPDATE, 0, 0, struct.pack(">I", _WINDOW))
            + _frame(_HEADERS, _END_HEADERS, 1, headers)
            + _frame(_DATA, _END_STREAM, 1, _VERBOSE_REQUEST)
        )
        body = b""
        while len(head := replies.read(9)) == 9:
            kind, flags, payload = head[3], head[4], replies.read(int.from_bytes(head[:3], "big"))
            if kind == _DATA:
                body += payload
            elif kind in (_RESET, _GO_AWAY) or (kind == _HEADERS and flags & _END_STREAM):
                break
        return body
