"""Through the webhook and the scheduler, on an API server in memory."""

import json
import re
from contextlib import closing

import pytest

from hami.model.pods import read_pod
from hami.model.quotas import read_quota
from hami.model.vocabulary import STANDARD
from hami.placement.quotas import Quotas
from hami.scheduler.admission import Admission
from tests.support.examples import examples_of, for_each
from tests.support.objects import A100, T4, container, node, pod
from tests.support.scheduler import Site


def pods_of(example):
    template = example.data["spec"].get("template", example.data)
    for number in range(example.data["spec"].get("replicas", 1)):
        item = pod(f"p{number}", annotations=template["metadata"].get("annotations"))
        # The API server turns amounts into text before any webhook sees them.
        yield item | {"spec": json.loads(json.dumps(template["spec"]), parse_int=str)}


def review(item, quotas):
    admission = Admission("hami-scheduler", "", STANDARD, quotas, ())
    return admission.review({"request": {"uid": "u", "namespace": "team", "object": item}})["response"]


def slices_of(example):
    """For each pod, its model, MiB and cores on each card; none if it waits."""
    models = {T4.uuid: "T4", A100.uuid: "A100"}
    with closing(Site(node("n", T4, A100))) as site:
        for item in pods_of(example):
            site.schedule(item)
            parts = [part for granted in read_pod(item).grant.values() for part in granted]
            yield [(models[part.uuid], part.memory_mib, part.cores) for part in parts]


@for_each("workload")
def test_a_workload_is_admitted_with_no_warning_and_placed(example):
    answer = review(next(pods_of(example)), Quotas())
    assert (answer["allowed"], answer.get("warnings") or []) == (True, []), answer
    assert next(iter(list(slices_of(example))))


@pytest.mark.parametrize(
    ("file", "promised"),
    [
        ("requesting-gpus.md", [[("A100", 3000, 30)]]),
        ("shared-card.yaml", [[("A100", 16000, 30)], [("A100", 16000, 30)], []]),
    ],
)
def test_workloads_get_what_their_text_promises(file, promised):
    assert [list(slices_of(one)) for one in examples_of("workload") if one.file == file] == [promised]


@for_each("quota")
def test_a_quota_admits_up_to_its_limit_and_no_more(example):
    item, quotas = example.data, Quotas()
    item["metadata"] |= {"namespace": "team", "uid": "u"}
    hard = item["spec"]["hard"] = {key: str(amount) for key, amount in item["spec"]["hard"].items()}
    quotas.set(quota := read_quota(item))
    assert quota.idle_keys == ()
    for key, amount in hard.items():
        resource = re.sub(r".*/", "", key)
        # Over many cards, since one has only 100 cores.
        within, over = (
            pod("p", container(gpu=count, **{"gpumem": 1, resource: int(amount) // 100})) for count in (100, 101)
        )
        assert (review(within, quotas)["allowed"], review(over, quotas)["allowed"]) == (True, False), key
