import base64
import json
from copy import deepcopy

import pytest

from hami.model.grants import Slice
from hami.scheduler.admission import AdmissionSettings, review
from tests.support.objects import container, pod

SETTINGS = AdmissionSettings("hami-scheduler", "nvidia")
SEES_ALL = {"env": [{"name": "A", "value": "1"}, {"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]}
HIDDEN = {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}


def answer(item):
    return review({"request": {"uid": "u", "object": item}}, SETTINGS)["response"]


def admitted(item):
    response, result = answer(item), deepcopy(item)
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


def test_a_pod_that_asks_for_zero_cards_is_left_alone():
    assert "patch" not in answer(pod("p", container(gpu=0)))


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
        (pod("p", container(gpu=1), nodeName="n1"), "nodeSelector: {kubernetes.io/hostname: n1}"),
        (pod("p", container(gpu=1, extra={"securityContext": {"privileged": True}})), "container main is privileged"),
        (pod("p", container(gpu=1), annotations={"nvidia.com/vgpu-mode": "mig"}), "mig is not supported"),
        (pod("p", container(gpu=1), annotations={"hami.io/gpu-scheduler-policy": "numa"}), "write binpack or spread"),
    ],
)
def test_denials_say_what_to_do(item, advice):
    response = answer(item)
    assert not response["allowed"]
    assert advice in response["status"]["message"]
