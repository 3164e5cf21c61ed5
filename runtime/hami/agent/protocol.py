"""The kubelet's device plugin (v1beta1) and pod-resources (v1) messages: only the fields that we use."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

API_VERSION = "v1beta1"

# Each field is `name: (number, type)`; a type in a list repeats. On the wire, a map is a list of entries.
_MESSAGES: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Empty": {},
    "Entry": {"key": (1, "string"), "value": (2, "string")},
    "Options": {"pre_start_required": (1, "bool"), "prefers": (2, "bool")},
    "RegisterRequest": {
        "version": (1, "string"),
        "endpoint": (2, "string"),
        "resource_name": (3, "string"),
        "options": (4, "Options"),
    },
    "Device": {"id": (1, "string"), "health": (2, "string")},
    "DeviceList": {"devices": (1, ["Device"])},
    "DeviceIds": {"ids": (1, ["string"])},
    "DeviceIdsList": {"containers": (1, ["DeviceIds"])},
    "Choice": {"available": (1, ["string"]), "required": (2, ["string"]), "count": (3, "int32")},
    "PreferenceRequest": {"containers": (1, ["Choice"])},
    "CdiDevice": {"name": (1, "string")},
    "Mount": {"container_path": (1, "string"), "host_path": (2, "string"), "read_only": (3, "bool")},
    "DeviceSpec": {"container_path": (1, "string"), "host_path": (2, "string"), "permissions": (3, "string")},
    "Allocation": {
        "envs": (1, ["Entry"]),
        "mounts": (2, ["Mount"]),
        "devices": (3, ["DeviceSpec"]),
        "annotations": (4, ["Entry"]),
        "cdi_devices": (5, ["CdiDevice"]),
    },
    "AllocateResponse": {"containers": (1, ["Allocation"])},
    "PodName": {"name": (1, "string"), "namespace": (2, "string")},
    "PodList": {"pods": (1, ["PodName"])},
}


def _build_classes() -> dict[str, Any]:
    field = descriptor_pb2.FieldDescriptorProto
    scalars = {"string": field.TYPE_STRING, "bool": field.TYPE_BOOL, "int32": field.TYPE_INT32}
    file = descriptor_pb2.FileDescriptorProto(name="kubelet.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, declared) in fields.items():
            kind = declared if isinstance(declared, str) else declared[0]
            message.field.add(
                name=field_name,
                number=number,
                label=field.LABEL_OPTIONAL if kind == declared else field.LABEL_REPEATED,
                type=scalars.get(kind, field.TYPE_MESSAGE),
                type_name=None if kind in scalars else kind,
            )
    return dict(message_factory.GetMessages([file], descriptor_pool.DescriptorPool()))


_CLASSES = _build_classes()
Empty = _CLASSES["Empty"]
Options = _CLASSES["Options"]
RegisterRequest = _CLASSES["RegisterRequest"]
DeviceList = _CLASSES["DeviceList"]
DeviceIds = _CLASSES["DeviceIds"]
DeviceIdsList = _CLASSES["DeviceIdsList"]
PreferenceRequest = _CLASSES["PreferenceRequest"]
Allocation = _CLASSES["Allocation"]
AllocateResponse = _CLASSES["AllocateResponse"]
PodList = _CLASSES["PodList"]
