"""Whether the nodes can hand out cards in the planned way, and share them as configured."""

from collections.abc import Iterator

from ....runtime.hami.model.node_config import read_node_entries
from ...module_utils.toolkit import ACCEPTS_MOUNTS, ACCEPTS_VARIABLE
from ..plan.survey import Survey
from .finding import Finding

_ANOTHER = "Choose another devicePlugin.deviceListStrategy."
_HAMIS_PLACEHOLDER = "your-node-name"


def check_injection(survey: Survey) -> Iterator[Finding]:
    injection, given = survey.injection, survey.settings.values.get("devicePlugin") or {}
    for name, toolkit in survey.toolkits.items():
        if injection.uses_cdi and not toolkit.ctk:
            yield Finding(
                "ctk-missing", name, "CDI needs nvidia-ctk 1.15 or later, which is not installed", "Install it."
            )
        elif injection.uses_cdi and not (toolkit.has_cdi or toolkit.can_enable_cdi):
            found = "containerd has CDI off, and it cannot be turned on from here"
            yield Finding("cdi-off", name, found, f"Set enable_cdi = true (containerd 1.7.2 or later). {_ANOTHER}")
        elif injection.uses_cdi and not (injection.hook_path or given.get("nvidiaHookPath")):
            found = f"nvidia-ctk is {toolkit.ctk} here, but elsewhere on other nodes"
            yield Finding("ctk-paths-differ", name, found, f"Install it at one path. {_ANOTHER}")
        elif injection.strategy == "envvar" and not toolkit.settings[ACCEPTS_VARIABLE]:
            yield Finding(
                "toolkit-strict", name, f"the toolkit has {ACCEPTS_VARIABLE} = false, so envvar fails", _ANOTHER
            )
        elif injection.strategy == "volume-mounts" and not (toolkit.settings[ACCEPTS_MOUNTS] or toolkit.path):
            yield Finding("toolkit-managed", name, f"the GPU Operator's toolkit has {ACCEPTS_MOUNTS} off", _ANOTHER)
    yield from _check_node_configuration(survey)


def _check_node_configuration(survey: Survey) -> Iterator[Finding]:
    subject = "devicePlugin.nodeConfiguration.config"
    try:
        entries = read_node_entries(survey.plugin_values.get("nodeConfiguration", {}).get("config", ""))
    except ValueError as error:
        yield Finding("node-config-invalid", subject, str(error), "Correct it in hami_values.")
        return
    for node in sorted(entries.keys() - survey.cluster.nodes.keys() - {_HAMIS_PLACEHOLDER}):
        yield Finding("node-config-stray", subject, f"the cluster has no node {node}", "Correct or remove its entry.")
