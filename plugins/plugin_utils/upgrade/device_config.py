"""HAMi's device-config.yaml, which its programs obey whatever the Helm values say."""

import yaml

from ..errors import SiteError
from ..plan.merging import merged
from ..plan.values import Values

_VALUE_OF_KEY = {
    "resourceCountName": "resourceName",
    "resourceMemoryName": "resourceMem",
    "resourceMemoryPercentageName": "resourceMemPercentage",
    "resourceCoreName": "resourceCores",
    "resourcePriorityName": "resourcePriority",
    "overwriteEnv": "scheduler.overwriteEnv",
    "defaultMemory": "devices.nvidia.defaultMemory",
    "defaultCores": "devices.nvidia.defaultCores",
    "defaultGPUNum": "devices.nvidia.defaultGPUNum",
    "memoryFactor": "devices.nvidia.memoryFactor",
    "gpuCorePolicy": "devices.nvidia.gpuCorePolicy",
    "preConfiguredDeviceMemory": "devicePlugin.preConfiguredDeviceMemory",
    "deviceSplitCount": "devicePlugin.deviceSplitCount",
    "deviceMemoryScaling": "devicePlugin.deviceMemoryScaling",
    "deviceCoreScaling": "devicePlugin.deviceCoreScaling",
    "enableNumaTopology": "devicePlugin.enableNumaTopology",
    "runtimeClassName": "devicePlugin.runtimeClassName",
}


def values_in_device_config(text: str) -> Values:
    """Other vendors' sections and the MIG tables matter only on nodes that preflight refuses."""
    try:
        section = dict(yaml.safe_load(text)["nvidia"])
    except (yaml.YAMLError, TypeError, ValueError, KeyError) as error:
        raise SiteError(f"HAMi's device-config.yaml has no readable nvidia section ({error}). Correct it.") from error
    if section.get("disableCoreLimit"):
        section["gpuCorePolicy"] = "disable"
    values: Values = {}
    for key, path in _VALUE_OF_KEY.items():
        if (value := section.get(key)) is not None:
            for part in reversed(path.split(".")):
                value = {part: value}
            values = merged(values, value)
    return values
