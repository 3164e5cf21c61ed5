"""The messages of ttrpc and of NRI (nri.pkg.api.v1alpha1): only the fields that we use."""

from hami.kube.messages import build_messages

_CLASSES = build_messages(
    {
        "Status": {"code": (1, "int32"), "message": (2, "string")},
        "Request": {"service": (1, "string"), "method": (2, "string"), "payload": (3, "bytes")},
        "Response": {"status": (1, "Status"), "payload": (2, "bytes")},
        "RegisterRequest": {"name": (1, "string"), "index": (2, "string")},
        "ConfigureResponse": {"events": (2, "int32")},
        "SynchronizeRequest": {"more": (3, "bool")},
        "SynchronizeResponse": {"more": (2, "bool")},
        "Entry": {"key": (1, "string"), "value": (2, "string")},
        "Pod": {
            "name": (2, "string"),
            "namespace": (4, "string"),
            "labels": (5, ["Entry"]),
            "annotations": (6, ["Entry"]),
        },
        "Mount": {
            "destination": (1, "string"),
            "type": (2, "string"),
            "source": (3, "string"),
            "options": (4, ["string"]),
        },
        "FileMode": {"value": (1, "uint32")},
        "Device": {
            "path": (1, "string"),
            "type": (2, "string"),
            "major": (3, "int64"),
            "minor": (4, "int64"),
            "file_mode": (5, "FileMode"),
        },
        "Linux": {"devices": (2, ["Device"])},
        "Container": {"name": (3, "string"), "env": (8, ["string"]), "mounts": (9, ["Mount"]), "linux": (11, "Linux")},
        "CreateRequest": {"pod": (1, "Pod"), "container": (2, "Container")},
        "LinuxAdjustment": {"devices": (1, ["Device"])},
        "Adjustment": {"mounts": (3, ["Mount"]), "linux": (6, "LinuxAdjustment")},
        "CreateResponse": {"adjust": (1, "Adjustment")},
    }
)
Request = _CLASSES["Request"]
Response = _CLASSES["Response"]
RegisterRequest = _CLASSES["RegisterRequest"]
ConfigureResponse = _CLASSES["ConfigureResponse"]
SynchronizeRequest = _CLASSES["SynchronizeRequest"]
SynchronizeResponse = _CLASSES["SynchronizeResponse"]
CreateRequest = _CLASSES["CreateRequest"]
CreateResponse = _CLASSES["CreateResponse"]
