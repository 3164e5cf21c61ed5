"""How containers get their cards where the GPU Operator decides what the nodes' runtime can do."""

from collections.abc import Collection, Mapping

from ....runtime.hami.model.objects import Object
from ...module_utils.toolkit import ACCEPTS_MOUNTS, ACCEPTS_VARIABLE
from ..gpu_operator.policy import Operator
from .injection import OPERATOR_REMEDY, Injection

_LEGACY_CLASS = "nvidia-legacy"


def has_own_cdi(node: Object) -> bool:
    """CRI-O always reads CDI specs, and containerd from 2.0."""
    return not _runtime_of(node).startswith("containerd://1.")


def reads_cdi(operator: Operator, nodes: Mapping[str, Object]) -> bool:
    return (operator.owns_toolkit and operator.turns_runtime_cdi_on) or all(map(has_own_cdi, nodes.values()))


def plan_operator_injection(
    operator: Operator, nodes: Mapping[str, Object], classes: Collection[str], chosen: str
) -> Injection:
    is_loose = operator.toolkit_settings[ACCEPTS_VARIABLE]
    if chosen:
        strategy = chosen
    elif (operator.cdi or not is_loose) and reads_cdi(operator, nodes):
        strategy = "cdi-cri"
    else:
        strategy = "volume-mounts" if not is_loose and operator.toolkit_settings[ACCEPTS_MOUNTS] else "envvar"
    on_crio = [name for name, node in nodes.items() if _runtime_of(node).startswith("cri-o")]
    # Without CDI, CRI-O gets a hook for every container, and no handler.
    has_only_hook = operator.owns_toolkit and not operator.cdi and bool(on_crio)
    if strategy.startswith("cdi") or has_only_hook:
        runtime_class = ""
    elif operator.owns_toolkit and operator.cdi and _LEGACY_CLASS in classes:
        runtime_class = _LEGACY_CLASS  # The usual handler would take a card's UUID for one of its own CDI devices.
    else:
        runtime_class = operator.runtime_class
    serves_every_pod = not operator.cdi or (operator.version > () and not operator.turns_runtime_cdi_on)
    is_exposed = operator.owns_toolkit and is_loose and serves_every_pod
    return Injection(
        strategy=strategy,
        runtime_class=runtime_class,
        hook_path=operator.hook_path if operator.owns_toolkit else "",
        exposures=dict.fromkeys(nodes, OPERATOR_REMEDY) if is_exposed else {},
    )


def _runtime_of(node: Object) -> str:
    return str(node["status"]["nodeInfo"].get("containerRuntimeVersion", ""))
