"""The ways in which a container asks to be freed from its limits. Only trusted namespaces get their way."""

from enum import StrEnum

from .objects import Object

TRUSTED_LABEL = "hami.io/trusted"


class Escape(StrEnum):
    NO_SHIM = "CUDA_DISABLE_CONTROL"
    OWN_LIMITS = "CUDA_DEVICE_MEMORY_LIMIT or CUDA_DEVICE_SM_LIMIT"
    NO_CORE_LIMIT = "GPU_CORE_UTILIZATION_POLICY=disable"


def read_escape(container: Object) -> Escape | None:
    environment = {entry["name"]: entry.get("value", "").lower() for entry in container.get("env") or ()}
    if environment.get("CUDA_DISABLE_CONTROL") in ("1", "t", "true"):
        return Escape.NO_SHIM
    if any(name.startswith(("CUDA_DEVICE_MEMORY_LIMIT", "CUDA_DEVICE_SM_LIMIT")) for name in environment):
        return Escape.OWN_LIMITS
    if environment.get("GPU_CORE_UTILIZATION_POLICY") == "disable":
        return Escape.NO_CORE_LIMIT
    return None
