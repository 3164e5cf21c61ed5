"""What a ClusterPolicy says of the GPU Operator."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ....runtime.hami.model.objects import Object
from ...module_utils.toolkit import ACCEPTS_MOUNTS, ACCEPTS_VARIABLE
from ..objects import labels_of

POLICIES = "/apis/nvidia.com/v1/clusterpolicies"
PRESENT_LABEL = "nvidia.com/gpu.present"
PLUGIN_LABEL = "nvidia.com/gpu.deploy.device-plugin"
DRIVER_LABEL = "nvidia.com/gpu.deploy.driver"
VALIDATOR_LABEL = "nvidia.com/gpu.deploy.operator-validator"
# From 26.7 the Operator stops the pods that select it before it swaps the driver.
CLIENT_LABEL = "nvidia.com/gpu.deploy.client"
_NATIVE_CDI_SINCE = (25, 10)
_TOOLKIT_VARIABLES = {
    ACCEPTS_VARIABLE: ("ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED", True),
    ACCEPTS_MOUNTS: ("ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS", False),
}


@dataclass(frozen=True)
class Operator:
    name: str
    namespace: str
    version: tuple[int, ...]  # Empty where the installer left no label, as OLM does.
    has_plugin: bool
    owns_driver: bool
    owns_toolkit: bool
    cdi: bool
    nri: bool
    driver_root: str
    hook_path: str
    kubelet_root: str
    runtime_class: str
    toolkit_settings: Mapping[str, bool]

    @property
    def turns_runtime_cdi_on(self) -> bool:
        """Older Operators resolve CDI devices in NVIDIA's runtime instead, which stays the default one."""
        return self.cdi and (self.nri or self.version >= _NATIVE_CDI_SINCE)

    def wants_plugin_on(self, node: Object) -> bool:
        """The Operator fills in a missing label, and restores a paused one."""
        labels = labels_of(node)
        return self.has_plugin and labels.get(PRESENT_LABEL) == "true" and labels.get(PLUGIN_LABEL) != "false"


def active_policy(policies: list[Object]) -> Object | None:
    """The Operator obeys one policy and marks the others."""
    return next((policy for policy in policies if policy.get("status", {}).get("state") != "ignored"), None)


def read_operator(policy: Object, *, has_cdi_class: bool = False) -> Operator:
    """`has_cdi_class` settles a policy that leaves CDI to the Operator's default, which changed in 25.10."""

    def setting(table: str, key: str, default: object) -> object:
        value = (policy["spec"].get(table) or {}).get(key)
        return default if value in (None, "") else value

    version = tuple(map(int, re.findall(r"\d+", labels_of(policy).get("app.kubernetes.io/version", ""))[:2]))
    variables = {one["name"]: one.get("value", "") for one in (policy["spec"].get("toolkit") or {}).get("env") or ()}
    cdi = bool(setting("cdi", "enabled", has_cdi_class or version >= _NATIVE_CDI_SINCE))
    return Operator(
        name=policy["metadata"]["name"],
        namespace=policy.get("status", {}).get("namespace", ""),
        version=version,
        has_plugin=bool(setting("devicePlugin", "enabled", True)),
        owns_driver=bool(setting("driver", "enabled", True)),
        owns_toolkit=bool(setting("toolkit", "enabled", True)),
        cdi=cdi,
        nri=cdi and bool(setting("cdi", "nriPluginEnabled", False)),
        driver_root=str(setting("hostPaths", "driverInstallDir", "/run/nvidia/driver")),
        hook_path=f"{str(setting('toolkit', 'installDir', '/usr/local/nvidia')).rstrip('/')}/toolkit/nvidia-ctk",
        kubelet_root=str(setting("hostPaths", "kubeletRootDir", "")),
        runtime_class=str(setting("operator", "runtimeClass", "nvidia")),
        toolkit_settings={
            key: variables[name].lower() in ("true", "1") if name in variables else default
            for key, (name, default) in _TOOLKIT_VARIABLES.items()
        },
    )
