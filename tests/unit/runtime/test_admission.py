import base64
import json
from copy import deepcopy

import pytest

from hami.model.grants import Slice
from hami.model.nodes import read_node
from hami.model.pods import read_pod
from hami.model.quotas import read_quota
from hami.model.vocabulary import STANDARD
from hami.placement.quotas import Quotas
from hami.scheduler.admission import Admission
from tests.support.objects import T4, container, node, pod, quota

SEES_ALL = {"env": [{"name": "A", "value": "1"}, {"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]}
HIDDEN = {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}


def answer(item, trusted=(), quotas=(), nodes=()):
    admission = Admission("hami-scheduler", "nvidia", STANDARD, Quotas(), trusted, nodes)
    for one in quotas:
        admission.quotas.set(read_quota(one))
    return admission.review({"request": {"uid": "u", "namespace": "team", "object": item}})["response"]


def admitted(item, **options):
    response, result = answer(item, **options), deepcopy(item)
    assert response["allowed"]
    for operation in json.loads(base64.b64decode(response.get("patch", "W10="))):
        *parents, last = (step.replace("~1", "/") for step in operation["path"].split("/")[1:])
        target = result
        for step in parents:
            target = target[int(step) if isinstance(target, list) else step]
        if operation["op"] == "remove":
            del target[last]
        else:
            target[last] = operation["value"]
    return result


def test_a_gpu_pod_gets_our_scheduler_the_runtime_class_and_a_card_count():
    spec = admitted(pod("p", container(gpumem=1000)))["spec"]
    assert (spec["schedulerName"], spec["runtimeClassName"]) == ("hami-scheduler", "nvidia")
    assert spec["containers"][0]["resources"]["limits"] == {"nvidia.com/gpumem": "1000", "nvidia.com/gpu": "1"}


def test_a_pods_own_runtime_class_stays():
    assert admitted(pod("p", container(gpu=1), runtimeClassName="mine"))["spec"]["runtimeClassName"] == "mine"


def test_a_pod_that_asks_for_zero_cards_sees_none_and_keeps_its_scheduler():
    spec = admitted(pod("p", container(gpu=0)))["spec"]
    assert (spec["containers"][0]["env"], "schedulerName" in spec) == ([HIDDEN], False)


def test_the_environment_cannot_widen_what_a_container_sees():
    item = pod("p", container(gpu=1, extra=SEES_ALL), container("side", extra=SEES_ALL), init=[container("init")])
    spec = admitted(item)["spec"]
    assert [entry.get("env") for entry in spec["containers"]] == [SEES_ALL["env"][:1], [SEES_ALL["env"][0], HIDDEN]]
    assert spec["initContainers"][0]["env"] == [HIDDEN]
    assert len(answer(item)["warnings"]) == 2


def test_the_runtime_class_alone_shows_no_card_unless_the_container_administers_the_node():
    exporter = container("exporter", extra={"securityContext": {"capabilities": {"add": ["SYS_ADMIN"]}}})
    spec = admitted(pod("p", container(), exporter, runtimeClassName="nvidia"))["spec"]
    assert [entry.get("env") for entry in spec["containers"]] == [[HIDDEN], None]
    assert "schedulerName" not in spec


def test_a_second_review_changes_nothing_more():
    once = admitted(pod("p", container(gpumem=1000, extra=SEES_ALL), container("side")))
    assert admitted(once) == once


def test_a_copied_grant_is_removed():
    item = pod("p", container(gpu=1), grant={"main": (Slice("GPU-aa", 1, 0),)}, annotations={"mine": "stays"})
    assert admitted(item)["metadata"]["annotations"] == {"mine": "stays"}


@pytest.mark.parametrize(
    ("item", "advice"),
    [
        (pod("p", container(gpumem="16Gi")), "write 16384"),
        *(
            (pod("p", container(gpu=1, extra={"volumeMounts": [{"mountPath": path}]})), "another path")
            for path in ("/usr/local/vgpu/limits", "usr/local/vgpu", "//usr/local/vgpu", "/data/../etc/ld.so.preload")
        ),
        (pod("p", container(gpumem="1e1000")), "write a whole number"),
        (pod("p", container(gpu=1, extra={"securityContext": {"privileged": True}})), "container main is privileged"),
        (pod("p", container(gpu=1), annotations={"nvidia.com/vgpu-mode": "mig"}), "mig is not supported"),
        (pod("p", container(gpu=1), annotations={"hami.io/device-scoring-weights": "slot=1"}), "write slot=1,core=1"),
    ],
)
def test_denials_say_what_to_do(item, advice):
    response = answer(item)
    assert not response["allowed"]
    assert advice in response["status"]["message"]


def test_a_node_name_becomes_an_affinity_within_the_pods_own():
    zones = [{"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]} for zone in "ab"]
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    affinity = {"nodeAffinity": {required: {"nodeSelectorTerms": zones}}, "podAffinity": {}}
    spec = admitted(pod("p", container(gpu=1), nodeName="n1", affinity=affinity))["spec"]
    on_n1 = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n1"]}]}
    assert spec["affinity"]["nodeAffinity"][required]["nodeSelectorTerms"] == [zone | on_n1 for zone in zones]
    assert spec["tolerations"] == [{"operator": "Exists", "effect": "NoSchedule"}]
    assert ("nodeName" in spec, "podAffinity" in spec["affinity"]) == (False, True)


def test_a_quota_counts_every_card_at_admission():
    quotas = [quota("small", gpumem=4096)]
    assert answer(pod("p", container(gpu=2, gpumem=2048)), quotas=quotas)["allowed"]
    message = answer(pod("p", container(gpu=3, gpumem=2048)), quotas=quotas)["status"]["message"]
    assert message.startswith("exceeding resource quota small")
    assert "needs nvidia.com/gpumem: 6144, and nvidia.com/gpumem: 4096 is left" in message


NO_CONTROL = {"env": [{"name": "CUDA_DISABLE_CONTROL", "value": "true"}]}


@pytest.mark.parametrize(
    ("item", "warning"),
    [
        (
            pod("p", container(gpu=1), annotations={"nvidia.com/use-gputypes": "T4"}),
            "did you mean nvidia.com/use-gputype?",
        ),
        (pod("p", container(gpu=1), annotations={"nvidia.com/gpumem": "3000"}), "belongs in a container's resources"),
        (pod("p", container(gpu=1), annotations={"hami.io/node-scheduler-policy": "Spread"}), "counts as binpack"),
        (pod("p", container(gpu=1), labels={"nvidia.com/use-gputype": "T4"}), "make it an annotation"),
        (pod("p", container(gpu=1, gpu_mem=3000)), "did you mean nvidia.com/gpumem?"),
        (pod("p", container(gpumem=300)), "may not hold a CUDA context"),
        (pod("p", container(gpumem=3000, extra=NO_CONTROL)), "CUDA_DISABLE_CONTROL raises no limit unless"),
        (pod("p", container(gpu=1), labels={"hami.io/webhook": "ignore"}), "does nothing unless"),
    ],
)
def test_what_would_silently_do_nothing_gets_a_warning(item, warning):
    (given,) = answer(item)["warnings"]
    assert warning in given
    assert admitted(item)["spec"]["schedulerName"] == "hami-scheduler"


def test_a_trusted_namespace_may_opt_out():
    assert answer(pod("p", container(gpumem=3000, extra=NO_CONTROL)), trusted={"team"})["warnings"] == []
    assert "patch" not in answer(pod("p", container(gpu=1), labels={"hami.io/webhook": "ignore"}), trusted={"team"})


def test_a_container_with_another_nvidia_resource_keeps_its_devices():
    assert "patch" not in answer(pod("p", container(**{"mig-1g.5gb": 1}), runtimeClassName="nvidia"))


@pytest.mark.parametrize(("version", "hidden"), [("v1.30.3-eks-1", True), ("v1.32.0", False)])
def test_an_old_kubelet_is_shown_only_an_init_containers_card_count(version, hidden):
    gpu_node = node("n1", T4)
    gpu_node["status"]["nodeInfo"]["kubeletVersion"] = version
    init = container("init", gpumem="3k", gpucores=10, extra=SEES_ALL)
    init["resources"]["requests"] = init["resources"]["limits"] | {"cpu": "1"}
    once = admitted(pod("p", container(gpumem=1000), init=[init]), nodes=[read_node(gpu_node)])
    assert admitted(once, nodes=[read_node(gpu_node)]) == once
    assert ("gpumem" not in str(once["spec"]["initContainers"][0]["resources"])) == hidden
    assert "NVIDIA_VISIBLE_DEVICES" not in str(once)
    assert [(one.count, one.memory_mib, one.cores) for one in read_pod(once).requests] == [(1, 3000, 10), (1, 1000, 0)]


def test_warnings_are_bounded():
    unknown = {f"hami.io/key-{number}": "" for number in range(10_000)}
    assert len(answer(pod("p", container(gpu=1), annotations=unknown))["warnings"]) == 50


@pytest.mark.parametrize("vast", ["100e198", "9" * 40, "1e2000000000"])
def test_a_vast_quota_limits_nothing(vast):
    assert answer(pod("p", container(gpumem=1000)), quotas=[quota("q", gpumem=vast)])["allowed"]
