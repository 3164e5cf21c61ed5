"""Refusing GPU pods for the moments in which neither HAMi's webhook nor ours sees them.

Such a pod would keep the default scheduler, which knows no slices, and stay Pending or fail.
"""

import json

from ....runtime.hami.model.vocabulary import Vocabulary
from ..site.cluster import ApiRefusal, Cluster
from .work import Work

NAME = "hami-migration"
_POLICIES = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies"
_BINDINGS = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings"
_MESSAGE = (
    "GPU sharing is changing hands; try again in a minute. If it lasts, run hami.gpu.upgrade or hami.gpu.rollback"
)


def pause_admission(work: Work, words: Vocabulary) -> None:
    passes = (
        "object.spec.schedulerName != 'default-scheduler' || "
        "![object.spec.containers, object.spec.?initContainers.orValue([])].exists(group, group.exists(container, "
        f"container.?resources.?limits.orValue({{}}).exists(name, name in {json.dumps(list(words.largest))})))"
    )
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    specs = {
        _POLICIES: {
            "matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": passes, "message": _MESSAGE}],
        },
        _BINDINGS: {"policyName": NAME, "validationActions": ["Deny"]},
    }
    for collection, spec in specs.items():
        if not work.cluster.get(f"{collection}/{NAME}"):
            work.cluster.create(collection, {"metadata": {"name": NAME}, "spec": spec})
    work.wait(lambda: [] if _is_in_force(work, words) else [f"the admission policy {NAME} is not in force"])


def is_admission_paused(cluster: Cluster) -> bool:
    return bool(cluster.get(f"{_POLICIES}/{NAME}"))


def resume_admission(cluster: Cluster) -> None:
    for collection in (_BINDINGS, _POLICIES):
        cluster.delete(f"{collection}/{NAME}")


def _is_in_force(work: Work, words: Vocabulary) -> bool:
    """Both webhooks pass over a pod that asks for no card."""
    container = {"name": "probe", "image": "probe", "resources": {"limits": {words.count: 0}}}
    metadata = {"generateName": "hami-probe-", "labels": {"hami.io/webhook": "ignore"}}
    try:
        pod = {"metadata": metadata, "spec": {"containers": [container]}}
        work.cluster.create(f"/api/v1/namespaces/{work.settings.namespace}/pods", pod, dry_run="All")
    except ApiRefusal as refusal:
        # Our own webhook, when it is down, refuses first, and that serves as well.
        return NAME in str(refusal) or "vgpu.hami.io" in str(refusal)
    return False
