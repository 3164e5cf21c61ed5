"""One connection's life as an NRI plugin."""

import logging
import socket
from collections.abc import Callable
from typing import Any

from google.protobuf.message import DecodeError

from . import messages
from .framing import REQUEST, RESPONSE, TO_RUNTIME, Message, ProtocolError, receive, send

log = logging.getLogger(__name__)

NAME, INDEX = "hami-simulator", "50"
_CREATE_CONTAINER_EVENT = 1 << 3
_HANDSHAKE_SECONDS = 30

Adjust = Callable[[Any, Any], Any]  # From a pod and its container to a CreateResponse.


def serve(connection: socket.socket, adjust: Adjust, on_registered: Callable[[], None]) -> None:
    """Ends only by raising OSError."""
    connection.settimeout(_HANDSHAKE_SECONDS)
    registration = messages.RegisterRequest(name=NAME, index=INDEX).SerializeToString()
    call = messages.Request(service="nri.pkg.api.v1alpha1.Runtime", method="RegisterPlugin", payload=registration)
    send(connection, Message(TO_RUNTIME, 1, REQUEST, call.SerializeToString()))
    try:
        for message in receive(connection):
            if message.stream == TO_RUNTIME:
                if (status := messages.Response.FromString(message.body).status).code:
                    raise ProtocolError(f"the runtime refused the plugin: {status.message}")
                continue
            request = messages.Request.FromString(message.body)
            answer = _answer(request, adjust)
            body = messages.Response(payload=answer.SerializeToString() if answer else b"").SerializeToString()
            send(connection, Message(message.stream, message.call, RESPONSE, body))
            # The runtime sends no container to a plugin until the last part of this call is answered.
            if request.method == "Synchronize" and not answer.more:
                connection.settimeout(None)
                on_registered()
    except DecodeError as error:
        raise ProtocolError(f"a message cannot be decoded: {error}") from error


def _answer(request: Any, adjust: Adjust) -> Any:
    """Never an error, which would keep a container from starting. An empty answer is valid for every method."""
    match request.method:
        case "Configure":
            return messages.ConfigureResponse(events=_CREATE_CONTAINER_EVENT)
        case "Synchronize":
            return messages.SynchronizeResponse(more=messages.SynchronizeRequest.FromString(request.payload).more)
        case "CreateContainer":
            try:
                create = messages.CreateRequest.FromString(request.payload)
                return adjust(create.pod, create.container)
            except Exception:
                log.warning("a container starts without simulated GPUs", exc_info=True)
    return None
