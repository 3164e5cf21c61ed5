"""Protobuf classes from a table of only the fields that we use, with no generated code."""

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Each field is `name: (number, type)`; a type in a list repeats. On the wire, a map is a list of entries.
Messages = Mapping[str, Mapping[str, tuple[int, str | list[str]]]]

_FIELD = descriptor_pb2.FieldDescriptorProto
_SCALARS = {
    "bool": _FIELD.TYPE_BOOL,
    "bytes": _FIELD.TYPE_BYTES,
    "int32": _FIELD.TYPE_INT32,
    "int64": _FIELD.TYPE_INT64,
    "string": _FIELD.TYPE_STRING,
    "uint32": _FIELD.TYPE_UINT32,
}


def build_messages(messages: Messages) -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="messages.proto", syntax="proto3")
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for field_name, (number, declared) in fields.items():
            kind = declared if isinstance(declared, str) else declared[0]
            message.field.add(
                name=field_name,
                number=number,
                label=_FIELD.LABEL_OPTIONAL if kind == declared else _FIELD.LABEL_REPEATED,
                type=_SCALARS.get(kind, _FIELD.TYPE_MESSAGE),
                type_name=None if kind in _SCALARS else kind,
            )
    return dict(message_factory.GetMessages([file], descriptor_pool.DescriptorPool()))
