"""Manifests from HAMi's users, on nodes of the kinds that their authors had."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from hami.model.pods import read_pod
from tests.support.objects import T4, cards, node

CORPUS = os.environ.get("HAMI_CORPUS")
pytestmark = pytest.mark.skipif(not CORPUS, reason="HAMI_CORPUS is not set")

A10G = replace(T4, model="NVIDIA A10G", memory_mib=23028)
# Each pod's slices as (MiB, cores), or None for a pod that waits; then the pods on each card, fullest first.
MEANT = {
    "eks-demo-a10g": ([[(10362, 0)]] * 2, [2]),
    "eks-demo-node-spread-gpu-binpack": ([[(7500, 0)]] * 4, [2, 2]),
    "eks-demo-t4": ([[(7500, 0)]] * 2, [2]),
    "lab-overrequest-must-stay-pending": ([None], []),
    "lab-placement-spread": ([[(1000, 10)]] * 3, [2, 1]),
    "lab-two-pods-gpu-operator": ([[(4000, 0)]] * 2, [1, 1]),
    "tutorial-kueue-jobs": ([[(4096, 50)]] * 3, [2, 1]),
    "tutorial-vllm-qwen25-7b": ([[(22000, 100)]] * 2, [1, 1]),
    "upstream-exclude-uuid": ([[(15360, 100)] * 2], [1, 1]),
    "upstream-explicit-default-scheduler": ([[(3000, 0)]], [1]),
    "upstream-memory-percentage": ([[(7680, 30)] * 2], [1, 1]),
    "upstream-vllm-two-gpus": ([[(4608, 30)] * 2], [1, 1]),
}


def pods_in(path):
    templates = []
    for item in filter(None, yaml.safe_load_all(path.read_text())):
        if template := item if item["kind"] == "Pod" else item.get("spec", {}).get("template"):
            templates += [template] * item["spec"].get("replicas", 1)
    for number, template in enumerate(templates):
        annotations = dict(template.get("metadata", {}).get("annotations", {}))
        metadata = {"name": f"p{number}", "namespace": "team", "uid": f"uid-p{number}", "annotations": annotations}
        yield {"kind": "Pod", "metadata": metadata, "spec": dict(template["spec"])}


@pytest.mark.parametrize("name", MEANT)
def test_each_pod_is_placed_as_its_author_meant(site_of, name):
    site = site_of(node("t4", *cards(2)), node("a10g", *cards(2, like=A10G)))
    slices, crowds = [], Counter()
    for item in pods_in(Path(CORPUS, "pods", f"{name}.yaml")):
        node_name = site.schedule(item)
        parts = [part for granted in read_pod(item).grant.values() for part in granted]
        slices.append([(part.memory_mib, part.cores) for part in parts] if node_name else None)
        crowds.update((node_name, part.uuid) for part in parts)
    assert (slices, sorted(crowds.values(), reverse=True)) == MEANT[name]
    assert ("CardInsufficientMemory" in str(site.events())) == (None in slices)
