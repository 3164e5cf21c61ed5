"""The SELinux labels that let confined containers use the shim."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from ....runtime.hami.model.objects import Object
from ..objects import labels_of
from ..text import listed
from .merging import merged
from .survey import Survey
from .values import Values, effective

# Set by Node Feature Discovery, which comes with the GPU Operator.
_ENFORCING_LABEL = "feature.node.kubernetes.io/kernel-selinux.enabled"


@dataclass(frozen=True)
class Rule:
    path: str
    type: str
    previous: str | None


def selinux_values(survey: Survey) -> Values:
    """The agent's init container labels the directory on every node, with SSH or without."""
    is_on = (
        survey.is_openshift
        or any(host.selinux for host in survey.hosts.values())
        or any(labels_of(node).get(_ENFORCING_LABEL) == "true" for node in survey.gpu_nodes.values())
    )
    return {"selinux": {"enabled": True}} if is_on else {}


def plan_selinux(survey: Survey) -> dict[str, Rule]:
    """By host. A rule keeps the label through a relabelling; without semanage, the init container restores it."""
    values = effective(merged(survey.chart_defaults, selinux_values(survey)), survey.settings.values)
    path, wanted = values["devicePlugin"]["libPath"].rstrip("/"), values["selinux"]
    found = {
        name: host.selinux["types"].get(path) for name, host in survey.hosts.items() if host.selinux.get("has_semanage")
    }
    return {
        name: Rule(path, wanted["type"], previous)
        for name, previous in found.items()
        if wanted["enabled"] and previous != wanted["type"]
    }


def record_selinux(survey: Survey, rules: Mapping[str, Rule]) -> list[Object]:
    return [{"kind": "selinux", "node": survey.node_of_host[host], **asdict(rule)} for host, rule in rules.items()]


def describe_selinux(rules: Mapping[str, Rule]) -> list[str]:
    rule = next(iter(rules.values()), None)
    return [f"give {rule.path} the SELinux type {rule.type} on {listed(rules)}"] if rule else []
