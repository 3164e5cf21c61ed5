"""The smoke Job, and what its pod must show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....runtime.hami.model.nodes import GpuNode
from ....runtime.hami.model.objects import Object, annotations_of, condition_of, has_finished
from ....runtime.hami.model.pods import read_pod
from ....runtime.hami.model.reasons import CARD_IS_FULL
from ....runtime.hami.model.vocabulary import Vocabulary, read_vocabulary
from ..objects import CANNOT_START, waiting_reasons
from ..plan.values import image_reference, pull_secrets
from ..settings import Settings

MEMORY_MIB = 1024
CORE_SHARE = 25
CONTAINER = "smoke"
RUN_LABEL = "hami.io/smoke-run"
PASSED = "Test PASSED"
_SCC_ANNOTATION = "openshift.io/scc"
# The log then comes with the pod's status, so judging any number of nodes takes one read.
_KEEPING_THE_LOG = f'"$@" 2>&1 | tee /dev/termination-log; grep -qx "{PASSED}" /dev/termination-log'
_NO_ROOM = (*CARD_IS_FULL, "Insufficient ", "Too many pods")


@dataclass(frozen=True)
class Smoke:
    settings: Settings
    values: Mapping[str, Any]  # The installed release's, with its chart's defaults.

    @property
    def words(self) -> Vocabulary:
        return read_vocabulary(self.values)

    @property
    def on_openshift(self) -> bool:
        return bool(self.values["platform"]["openshift"])

    @property
    def memory_mib(self) -> int:
        """The next amount that the site's memory unit can express."""
        return -(-MEMORY_MIB // self.words.memory_factor) * self.words.memory_factor

    def job(self, node: str, run: str) -> Object:
        on_node = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
        pod = {
            **self.pod_spec(),
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "tolerations": [{"operator": "Exists"}],
            "affinity": {
                "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_node]}}
            },
            "terminationGracePeriodSeconds": 1,
        }
        return {
            "metadata": {"generateName": "hami-smoke-", "labels": {RUN_LABEL: run}},
            "spec": {
                "backoffLimit": 0,
                # These two clean up after a controller that was killed.
                "activeDeadlineSeconds": self.settings.timeout + 60,
                "ttlSecondsAfterFinished": self.settings.timeout + 60,
                "template": {"metadata": {"labels": {RUN_LABEL: run}}, "spec": pod},
            },
        }

    def pod_spec(self) -> Object:
        return {
            "schedulerName": scheduler_to_name(self.values),
            "priorityClassName": "hami-smoke",
            "imagePullSecrets": pull_secrets(self.values),
            "containers": [self._container()],
        }

    def faults(self, item: Object, node: GpuNode, log: Sequence[str]) -> Iterator[str]:
        spec, pod = item["spec"], read_pod(item)
        expected = {
            "schedulerName": self.values["schedulerName"],
            "runtimeClassName": self.values["devicePlugin"]["runtimeClassName"],
            "nodeName": node.name,
        }
        for key, value in expected.items():
            if spec.get(key, "") != value:
                yield f"the pod's {key} is {spec.get(key) or 'not set'}, not {value or 'unset'}"
        scc = annotations_of(item).get(_SCC_ANNOTATION, "")
        if self.on_openshift and not scc.startswith("restricted"):
            yield f"the pod was admitted by the SCC {scc or '(none)'}, so it proves nothing of restricted workloads"
        slices = pod.grant.get(CONTAINER, ())
        on_node = {card.uuid for card in node.cards}
        if [(part.uuid in on_node, part.memory_mib, part.cores) for part in slices] != [
            (True, self.memory_mib, CORE_SHARE)
        ]:
            yield f"the pod's grant is {list(slices)}, not {self.memory_mib} MiB and {CORE_SHARE} cores on this node"
        elif not self.settings.smoke_image and _is_over(item) and f"cards: {slices[0].uuid}" not in log:
            yield f"the pod did not see exactly its granted card, {slices[0].uuid}"
        if (phase := coming_phase(item)) != "Succeeded":
            yield f"the pod is {phase}"
        elif PASSED not in log:
            yield f"the pod did not print {PASSED}"

    def _container(self) -> Object:
        words = self.words
        security: dict[str, Any] = {
            "runAsNonRoot": True,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        }
        container: dict[str, Any] = {
            "name": CONTAINER,
            "securityContext": security,
            "resources": {
                "limits": {
                    words.count: 1,
                    words.memory: self.memory_mib // words.memory_factor,
                    words.cores: CORE_SHARE,
                }
            },
        }
        if self.settings.smoke_image:
            if not self.on_openshift:  # There the project's range decides.
                security["runAsUser"] = 65532  # NVIDIA's sample image runs as root unless told.
            return container | {"image": self.settings.smoke_image}
        image = self.values["devicePlugin"]["image"]
        command = [
            "sh",
            "-c",
            _KEEPING_THE_LOG,
            "sh",
            "python3",
            "-u",
            "-m",
            "hami.smoke",
            f"--memory-mib={self.memory_mib}",
        ]
        if self.settings.smoke_core_limit:
            command.append(f"--cores={CORE_SHARE}")
            container["env"] = [{"name": "GPU_CORE_UTILIZATION_POLICY", "value": "force"}]
        return container | {"image": image_reference(image), "imagePullPolicy": image["pullPolicy"], "command": command}


def scheduler_to_name(values: Mapping[str, Any]) -> str:
    """As users' pods would, so that the webhook is tested too."""
    is_overwritten = values["scheduler"]["forceOverwriteDefaultScheduler"]
    return "default-scheduler" if is_overwritten else str(values["schedulerName"])


def _ends(pod: Object) -> list[Object]:
    """How each container ended; empty for one that has not."""
    return [one["state"].get("terminated", {}) for one in pod["status"].get("containerStatuses", ())]


def coming_phase(pod: Object) -> str:
    if not is_being_torn_down(pod):
        return str(pod["status"]["phase"])
    return "Failed" if any(end["exitCode"] for end in _ends(pod)) else "Succeeded"


def is_being_torn_down(pod: Object) -> bool:
    """Its containers have ended. The kubelet takes another second to remove the sandbox, and then sets the phase."""
    ends = _ends(pod)
    return not has_finished(pod) and bool(ends) and all(ends)


def _is_over(pod: Object) -> bool:
    return has_finished(pod) or is_being_torn_down(pod)


def kept_log(pod: Object) -> list[str]:
    return [line for end in _ends(pod) for line in end.get("message", "").splitlines()]


def found_no_room(pod: Object) -> bool:
    scheduled = condition_of(pod, "PodScheduled")
    return scheduled.get("reason") == "Unschedulable" and any(text in scheduled["message"] for text in _NO_ROOM)


def is_decided(pod: Object) -> bool:
    return _is_over(pod) or found_no_room(pod) or bool(CANNOT_START & waiting_reasons(pod).keys())
