"""How containers get their cards, and the toolkit settings that go with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils.goals import HANDLER
from ...module_utils.toolkit import ACCEPTS_MOUNTS, ACCEPTS_VARIABLE
from ..site.hosts import Toolkit

OPERATOR_REMEDY = "set ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED=false in the GPU Operator's toolkit.env"


@dataclass(frozen=True)
class ToolkitEdit:
    path: str
    key: str
    value: bool


@dataclass(frozen=True)
class Injection:
    strategy: str = "envvar"
    runtime_class: str = ""  # For GPU pods that name none.
    hook_path: str = ""
    before_release: dict[str, ToolkitEdit] = field(default_factory=dict)  # By host.
    # Only once the agent no longer relies on the variable.
    after_release: dict[str, ToolkitEdit] = field(default_factory=dict)
    exposures: dict[str, str] = field(default_factory=dict)  # Why each host's cards stay open to any pod.

    @property
    def uses_cdi(self) -> bool:
        return self.strategy.startswith("cdi")


def plan_injection(toolkits: Mapping[str, Toolkit], chosen: str) -> Injection:
    """Where nvidia is the default runtime, any pod can name every card until the toolkit is made strict."""
    loose = {host: one for host, one in toolkits.items() if one.is_default_runtime and one.settings[ACCEPTS_VARIABLE]}
    closable = [host for host, one in loose.items() if one.path and not one.dependants]
    tools = {one.ctk for one in toolkits.values()}
    hook_path = tools.pop() if len(tools) == 1 else ""
    # CDI starts pods sooner, as no program stands between containerd and runc.
    can_use_cdi = hook_path and all(one.has_cdi or one.can_enable_cdi for one in toolkits.values())
    strategy = chosen or ("cdi-cri" if can_use_cdi else "envvar")
    closing = closable if strategy != "envvar" else []
    return Injection(
        strategy=strategy,
        runtime_class="" if strategy.startswith("cdi") else HANDLER,
        hook_path=hook_path,
        before_release={
            host: ToolkitEdit(one.path, ACCEPTS_MOUNTS, True)
            for host, one in toolkits.items()
            if strategy == "volume-mounts" and one.path and not one.settings[ACCEPTS_MOUNTS]
        },
        after_release={host: ToolkitEdit(loose[host].path, ACCEPTS_VARIABLE, False) for host in closing},
        exposures={host: _why_open(one) for host, one in loose.items() if host not in closing},
    )


def installed_injection(plugin: Mapping[str, Any], chosen: str) -> Injection:
    """With no host to look at, what works now stays. Takes the release's `devicePlugin` values."""
    installed = plugin.get("deviceListStrategy")
    strategy = chosen or installed or "envvar"
    usual_class = "" if strategy.startswith("cdi") else HANDLER
    runtime_class = plugin.get("runtimeClassName", usual_class) if strategy == installed else usual_class
    return Injection(strategy, runtime_class, plugin.get("nvidiaHookPath", ""))


def _why_open(toolkit: Toolkit) -> str:
    if not toolkit.path:
        return OPERATOR_REMEDY
    if toolkit.dependants:
        return f"pods such as {toolkit.dependants[0]} rely on that; drain the node and run again"
    return "set devicePlugin.deviceListStrategy to cdi-cri or volume-mounts and run again"
