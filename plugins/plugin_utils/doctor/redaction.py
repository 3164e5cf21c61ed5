"""Taking secrets out of what is read, before it is kept or shown."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ....runtime.hami.model.objects import Object
from ....runtime.hami.model.requests import MOVED_LIMITS

REMOVED = "[removed]"
# The only environment values that stay: the checks read them.
_SWITCHES = re.compile(
    rf"CUDA_DISABLE_CONTROL|GPU_CORE_UTILIZATION_POLICY|NVIDIA_(VISIBLE_DEVICES|DRIVER_CAPABILITIES)|{MOVED_LIMITS}"
    r"|ACCEPT_NVIDIA_\w+|(CONTAINERD|NVIDIA_RUNTIME)_(SET_AS_DEFAULT|RUNTIME_CLASS)|ROOT"
)
_ANNOTATIONS = re.compile(
    r"([\w.-]*\.)?(hami\.io|nvidia\.com|openfuyao\.com|meta\.helm\.sh)/|openshift\.io/scc$|kubernetes\.io/config\.mirror"
)
_SECRET_NAME = r"passw(or)?d|passphrase|token|secret|credential|(api|access|private|license)[-_]?key|(^|[-_])auth$"
_IS_SECRET = re.compile(_SECRET_NAME, re.IGNORECASE)
_IN_TEXT = re.compile(
    r"(?<=://)[^/\s@]+(?=@)|(?P<lead>\b(?:Bearer|Basic) (?=[\w.+/=-]{12})"
    rf"""|(?:{_SECRET_NAME}|signature|\bauth)["']?(?:\s*=\s*|["']: ?|: ?(?=\S*\d))["']?)[^\s"'&]+""",
    re.IGNORECASE,
)
# Pieces of a runtime's configuration, in the site record and in planned edits.
_FILE_TEXT = ("added", "addition", "before", "after", "content")
_SHORTEST_SECRET = 7
_METADATA = ("name", "namespace", "uid", "labels", "ownerReferences", "creationTimestamp", "deletionTimestamp")
_SPEC = (
    *("nodeName", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "schedulingGates"),
    *("schedulerName", "runtimeClassName", "priority", "priorityClassName", "preemptionPolicy"),
    *("activeDeadlineSeconds", "resources", "overhead"),
)
_CONTAINER = ("name", "image", "resources", "restartPolicy", "securityContext")
_STATUS = ("name", "ready", "restartCount", "containerID")


def redacted(value: Any, key: str = "") -> Any:
    """For any tree of JSON. A set becomes a list."""
    if isinstance(value, Mapping):
        if key == "annotations":
            return _annotations(value)
        if key == "labels":
            return dict(value)
        if key.lower().endswith(("env", "envs")):
            return {name: one if _SWITCHES.fullmatch(name) else REMOVED for name, one in value.items()}
        return {name: redacted(one, name) for name, one in value.items() if name != "managedFields"}
    if isinstance(value, list | tuple | frozenset):
        if key.lower().endswith(("env", "envs")):
            return [_variable(entry) for entry in value]
        return [redacted(one) for one in (sorted(value) if isinstance(value, frozenset) else value)]
    if isinstance(value, str) and value:
        return REMOVED if key in _FILE_TEXT or _IS_SECRET.search(key) else scrubbed(value)
    return value


def scrubbed(text: str, secrets: Iterable[str] = ()) -> str:
    for secret in secrets:
        if secret in text:
            text = re.sub(rf"(?<![\w./-]){re.escape(secret)}(?![\w/-]|\.\w)", REMOVED, text)
    return _IN_TEXT.sub(lambda found: f"{found['lead'] or ''}{REMOVED}", text)


def secrets_of(pod: Object) -> list[str]:
    """The environment values that the pod's messages and log must not repeat. Short ones are everyday words."""
    containers = (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])
    entries = (entry for container in containers for entry in container.get("env") or ())
    values = (entry.get("value", "") for entry in entries if not _SWITCHES.fullmatch(entry["name"]))
    return [value for value in values if len(value) >= _SHORTEST_SECRET]


def pruned_pod(pod: Object) -> Object:
    """Names what stays, since commands, arguments, probes and volumes can all hold secrets."""
    spec, status, secrets = pod["spec"], pod.get("status", {}), secrets_of(pod)
    kept_spec = _only(spec, _SPEC)
    for group in ("initContainers", "containers"):
        kept_spec[group] = [
            {**_only(container, _CONTAINER), "env": [_variable(entry) for entry in container.get("env") or ()]}
            for container in spec.get(group) or ()
        ]
    kept_spec["volumes"] = [_only(one, ("hostPath",)) for one in spec.get("volumes") or () if "hostPath" in one]
    kept_status = _told(status, ("phase", "reason"), secrets)
    kept_status["conditions"] = [
        _told(one, ("type", "status", "reason"), secrets) for one in status.get("conditions", ())
    ]
    for group in ("initContainerStatuses", "containerStatuses"):
        kept_status[group] = [_container_status(one, secrets) for one in status.get(group, ())]
    return {"metadata": pruned_metadata(pod), "spec": kept_spec, "status": kept_status}


def pruned_metadata(item: Object) -> Object:
    return {
        **_only(item["metadata"], _METADATA),
        "annotations": _annotations(item["metadata"].get("annotations") or {}),
    }


def _container_status(status: Object, secrets: list[str]) -> Object:
    def state(name: str) -> Object:
        return {
            # What a program that ran wrote as it ended is its owner's business.
            kind: _only(one, ("reason", "exitCode"))
            if one.get("reason") in ("Error", "Completed", "OOMKilled")
            else _told(one, ("reason", "exitCode"), secrets)
            for kind, one in status.get(name, {}).items()
        }

    return {**_only(status, _STATUS), "state": state("state"), "lastState": state("lastState")}


def _told(holder: Object, keys: Iterable[str], secrets: list[str]) -> dict[str, Any]:
    return _only(holder, keys) | ({"message": scrubbed(holder["message"], secrets)} if holder.get("message") else {})


def _only(holder: Object, keys: Iterable[str]) -> dict[str, Any]:
    return {key: holder[key] for key in keys if key in holder}


def _annotations(annotations: Object) -> Object:
    return {key: value for key, value in annotations.items() if _ANNOTATIONS.match(key)}


def _variable(entry: Any) -> Object:
    name = str(entry.get("name", "")) if isinstance(entry, Mapping) else ""
    return _only(entry, ("name", "value")) if _SWITCHES.fullmatch(name) else {"name": name}
