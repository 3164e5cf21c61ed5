"""The kubelet's device plugin (v1beta1) and pod-resources (v1) messages: only the fields that we use."""

from ..kube.messages import Messages, build_messages

API_VERSION = "v1beta1"

_MESSAGES: Messages = {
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
    "HeldDevices": {"resource": (1, "string"), "ids": (2, ["string"])},
    "ListedContainer": {"devices": (2, ["HeldDevices"])},
    "ListedPod": {"name": (1, "string"), "namespace": (2, "string"), "containers": (3, ["ListedContainer"])},
    "PodList": {"pods": (1, ["ListedPod"])},
}


_CLASSES = build_messages(_MESSAGES)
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
