"""Kubernetes objects for tests."""

from dataclasses import replace

from hami.model.cards import REGISTER_ANNOTATION, Card, encode_cards
from hami.model.grants import grant_annotations

T4 = Card("GPU-00000000-0000-0000-0000-000000000004", 0, "NVIDIA-Tesla T4", 15360, slots=10)
A100 = Card("GPU-00000000-0000-0000-0000-000000000100", 1, "NVIDIA A100-SXM4-40GB", 40960, slots=10)
PREFERRING = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": {}}]}}


def container(name="main", *, extra=None, **amounts):
    limits = {f"nvidia.com/{key.replace('_', '-')}": str(value) for key, value in amounts.items()}
    return {"name": name, "image": "python:3.13-slim", "resources": {"limits": limits}, **(extra or {})}


def pod(name, *containers, init=(), annotations=None, labels=None, grant=None, phase="Pending", **spec):
    annotations = dict(annotations or {})
    if grant:
        annotations |= grant_annotations(grant, spec.get("nodeName", ""), ())
    return {
        "metadata": {
            "name": name,
            "namespace": "team",
            "uid": f"uid-{name}",
            "annotations": annotations,
            "labels": labels or {},
        },
        "kind": "Pod",
        "spec": {"containers": list(containers), "initContainers": list(init), **spec},
        "status": {"phase": phase},
    }


def node(
    name, *cards, allocatable=None, labels=None, annotations=None, taints=(), ready=True, runtime="containerd://1.7.24"
):
    slots = sum(card.slots for card in cards) if allocatable is None else allocatable
    annotations = (annotations or {}) | ({REGISTER_ANNOTATION: encode_cards(cards)} if cards else {})
    return {
        "metadata": {"name": name, "uid": f"uid-{name}", "annotations": annotations, "labels": labels or {}},
        "kind": "Node",
        "spec": {"taints": list(taints)},
        "status": {
            "allocatable": {"nvidia.com/gpu": str(slots), "cpu": "16", "memory": "64Gi"},
            "conditions": [{"type": "Ready", "status": str(ready)}],
            "nodeInfo": {
                "bootID": f"boot-{name}",
                "architecture": "amd64",
                "operatingSystem": "linux",
                "containerRuntimeVersion": runtime,
            },
        },
    }


def quota(name, *, scopes=(), selector=(), **amounts):
    hard = {f"limits.nvidia.com/{key}": str(value) for key, value in amounts.items()}
    spec = {"hard": hard, "scopes": list(scopes), "scopeSelector": {"matchExpressions": list(selector)}}
    return {
        "kind": "ResourceQuota",
        "metadata": {"name": name, "namespace": "team", "uid": f"uid-{name}"},
        "spec": spec,
    }


def budget(name, allowed, **labels):
    return {
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name, "namespace": "team", "uid": f"uid-{name}"},
        "spec": {"selector": {"matchLabels": labels}},
        "status": {"disruptionsAllowed": allowed},
    }


def cards(count, like=T4, **changes):
    """Each change is a list with a value for each card."""
    return [
        replace(like, uuid=f"GPU-{index}", index=index, **{key: values[index] for key, values in changes.items()})
        for index in range(count)
    ]
