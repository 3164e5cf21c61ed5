"""Evicting one pod."""

from http import HTTPStatus
from typing import Any

from ....runtime.hami.model.objects import Object
from ..site.cluster import ApiRefusal
from ..site.nearby import path_of_pod
from .work import Work

_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
# The second is the API server's answer for a pod under two budgets.
_HELD_BY_BUDGET = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.INTERNAL_SERVER_ERROR)


def evict(work: Work, pod: Object, **options: Any) -> bool:
    """False while a budget holds the pod. A new pod under the same name is left alone."""
    metadata, path = pod["metadata"], path_of_pod(pod)
    only_this = {"preconditions": {"uid": metadata["uid"]}}
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": metadata["name"]}}
    try:
        try:
            work.cluster.create(f"{path}/eviction", {**eviction, "deleteOptions": only_this}, **options)
        except ApiRefusal as refusal:
            if refusal.status not in _HELD_BY_BUDGET:
                raise
            if not work.options.rollout_ignore_budgets:
                return False
            work.cluster.request("DELETE", path, only_this, **options)
    except ApiRefusal as refusal:
        if refusal.status not in _GONE:
            raise
    return True
