"""Whether the planned release can work beside the GPU Operator."""

from collections.abc import Iterator

from ...module_utils.toolkit import ACCEPTS_MOUNTS, ACCEPTS_VARIABLE
from ..gpu_operator.policy import Operator
from ..gpu_operator.switch import plugins_tenants
from ..plan.handover import plan_handover
from ..plan.operator_injection import reads_cdi
from ..plan.survey import Survey
from ..text import listed
from .finding import Finding

_LEAVE_OUT = "Leave devicePlugin.deviceListStrategy out of hami_values."


def check_operator(survey: Survey) -> Iterator[Finding]:
    if not (operator := survey.operator):
        return
    subject = f"ClusterPolicy {operator.name}"
    yield from _check_handover(survey)
    yield from _check_paths(survey, operator)
    if operator.owns_toolkit:
        for kind, found, remedy in _conflicts(survey, operator):
            yield Finding(kind, subject, found, remedy)


def _check_handover(survey: Survey) -> Iterator[Finding]:
    handover = plan_handover(survey)
    if survey.drains or not (handover.whole_cluster or handover.nodes):
        return
    for node in sorted(survey.gpu_pods if handover.whole_cluster else handover.nodes):
        if tenants := plugins_tenants(survey.gpu_pods.get(node, ()), None):
            yield Finding(
                "plugin-in-use",
                node,
                f"the GPU Operator's device plugin serves {listed(tenants)}",
                "Move those pods away, or migrate node by node: hami.gpu.upgrade, then hami.gpu.rollout.",
            )


def _check_paths(survey: Survey, operator: Operator) -> Iterator[Finding]:
    roots = set(survey.driver_roots.values())
    given = (survey.settings.values.get("devicePlugin") or {}).get("nvidiaDriverRoot")
    if len(roots) > 1:
        on_host = listed(name for name, root in survey.driver_roots.items() if root == "/")
        yield Finding(
            "driver-roots-differ",
            on_host,
            f"the driver is on the host here, but under {operator.driver_root} on the other GPU nodes",
            "Install the driver in one way on all of them, or share the cards of one kind only.",
        )
    # With its driver off, the Operator says nothing of where the host's is.
    elif given and operator.owns_driver and roots and (given.rstrip("/") or "/") not in roots:
        found = f"devicePlugin.nvidiaDriverRoot is {given}, but the driver is under {roots.pop()}"
        yield Finding("driver-root-wrong", "hami_values", found, "Leave it out.")


def _conflicts(survey: Survey, operator: Operator) -> Iterator[tuple[str, str, str]]:
    strategy, settings = survey.injection.strategy, operator.toolkit_settings
    if survey.injection.uses_cdi:
        if not reads_cdi(operator, survey.gpu_nodes):
            found = f"this Operator leaves CDI off in containerd 1.x, so {strategy} cannot work"
            yield "cdi-off", found, f"Use Operator 25.10 or later with cdi.enabled. Or: {_LEAVE_OUT}"
    elif operator.nri:
        yield "operator-nri", f"its NRI plugin replaces the nvidia handler, which {strategy} needs", _LEAVE_OUT
    elif strategy == "envvar" and not settings[ACCEPTS_VARIABLE]:
        found = f"its toolkit has {ACCEPTS_VARIABLE} off, so envvar cannot work"
        yield "toolkit-strict", found, "Turn cdi.enabled on, and leave devicePlugin.deviceListStrategy out."
    elif strategy == "volume-mounts" and not settings[ACCEPTS_MOUNTS]:
        yield "toolkit-managed", f"its toolkit has {ACCEPTS_MOUNTS} off", f"Set that in toolkit.env. Or: {_LEAVE_OUT}"
    elif operator.turns_runtime_cdi_on and not survey.injection.runtime_class:
        found = f"nvidia is not the default runtime, so {strategy} needs a RuntimeClass"
        yield "runtime-class-missing", found, "Leave devicePlugin.runtimeClassName out of hami_values."
