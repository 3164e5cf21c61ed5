"""Removing the agent's files through pods, on nodes that SSH does not reach."""

import json
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from ....runtime.hami.model.objects import Object, has_finished
from ...module_utils import leftovers
from ..objects import CANNOT_START, waiting_reasons
from ..settings import Settings
from ..site.cluster import ApiRefusal, Cluster
from ..site.evidence import log_of
from ..site.helm import Release
from ..site.snapshot import AGENT, by_name
from ..waiting import wait_while

_LABELS = {"app.kubernetes.io/component": "hami-cleanup", "app.kubernetes.io/instance": "hami"}
_SELECTOR = ",".join(f"{key}={value}" for key, value in _LABELS.items())


def clean_through_pods(
    cluster: Cluster, settings: Settings, release: Release, entries: Sequence[Object], say: Callable[[str], None]
) -> list[Object]:
    """Returns the entries that are done. The pods borrow the agent's account and image, so the release must exist."""
    path = f"/api/v1/namespaces/{settings.namespace}/pods"
    daemon_set = next(
        item for item in release.objects if (item["kind"], item["metadata"]["name"]) == ("DaemonSet", AGENT)
    )

    def pods() -> list[Object]:
        return cluster.items(path, label_selector=_SELECTOR)

    started, done = {}, []
    try:
        for entry in entries:
            try:
                started[cluster.create(path, cleaner_pod(daemon_set, entry))["metadata"]["name"]] = entry
            except ApiRefusal as refusal:
                say(f"No pod can clean {entry['node']}: {refusal}")
        wait_while(lambda: not all(map(_has_ended, pods())), settings.timeout)
        for name, pod in by_name(pods()).items():
            if name in started and pod["status"]["phase"] == "Succeeded":
                done.append(started[name])
            elif name in started:
                why = [*waiting_reasons(pod), *log_of(cluster, pod, 1)]
                say(f"The pod that was to clean {pod['spec']['nodeName']} did not succeed: {'; '.join(why)}")
    finally:
        # With those of a run that was killed.
        cluster.request("DELETE", path, label_selector=_SELECTOR)
    return done


def cleaner_pod(daemon_set: Object, entry: Object) -> Object:
    agent = daemon_set["spec"]["template"]["spec"]
    program = f"{Path(leftovers.__file__).read_text()}\nclean_from_pod()"
    container = {
        **{key: agent["containers"][0][key] for key in ("image", "imagePullPolicy", "resources", "securityContext")},
        "name": "cleanup",
        "command": ["python3", "-c", program, json.dumps(entry).replace("$", "$$")],  # The kubelet expands $(NAME).
    }
    return {
        "metadata": {"name": f"hami-cleanup-{secrets.token_hex(5)}", "labels": _LABELS},
        "spec": {
            **{key: agent[key] for key in ("serviceAccountName", "imagePullSecrets", "hostPID") if key in agent},
            "nodeName": entry["node"],
            "tolerations": [{"operator": "Exists"}],
            "automountServiceAccountToken": False,
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 0,
            "containers": [container],
        },
    }


def _has_ended(pod: Object) -> bool:
    return has_finished(pod) or bool(CANNOT_START & waiting_reasons(pod).keys())
