import pytest

from hami.model.cards import REGISTER_ANNOTATION, decode_cards, encode_cards
from hami.model.grants import GRANT_ANNOTATION, HAMI_DEVICES_ANNOTATION, Slice, decode_grant, grant_annotations
from hami.model.nodes import read_node
from hami.model.pods import read_pod
from hami.model.requests import InvalidRequest, read_requests
from hami.model.vocabulary import Vocabulary
from tests.support.objects import A100, T4, container, node, pod


@pytest.mark.parametrize(
    ("amounts", "count", "memory", "cores"),
    [
        ({"gpu": 1}, 1, 15360, 100),
        ({"gpu": 2, "gpumem": "3k"}, 2, 3000, 0),
        ({"gpumem": "4Ki"}, 1, 4096, 0),
        ({"gpumem": "1e3"}, 1, 1000, 0),
        ({"gpucores": 30}, 1, 15360, 30),
        ({"gpu": 1, "gpumem_percentage": 33}, 1, 5068, 0),
        ({"gpu": 1, "gpumem_percentage": 100}, 1, 15360, 100),
        ({"gpu": 1, "gpumem": 1000, "gpumem_percentage": 50}, 1, 1000, 0),
        ({"gpu": 1, "gpumem": 0, "gpucores": 0}, 1, 15360, 0),
    ],
)
def test_requests_get_hamis_defaults(amounts, count, memory, cores):
    (request,) = read_requests({"containers": [container(**amounts)]})
    assert (request.count, request.memory_on(T4.memory_mib), request.cores) == (count, memory, cores)


@pytest.mark.parametrize("amounts", [{}, {"gpu": 0}, {"gpu": 0, "gpumem": 1000}, {"priority": 1}])
def test_containers_without_cards_have_no_request(amounts):
    assert read_requests({"containers": [container(**amounts)]}) == ()


@pytest.mark.parametrize(
    ("amounts", "advice"),
    [
        ({"gpumem": "16Gi"}, "write 16384"),
        ({"gpumem": "512Mi"}, "write 512"),
        ({"gpumem": "1Mi"}, "write 1"),
        ({"gpucores": 150}, "write 100, and more cards in nvidia.com/gpu"),
        ({"gpucores": "500m"}, "write 50"),
        ({"gpumem_percentage": 101}, "write 100, and more cards in nvidia.com/gpu"),
        ({"gpu": "500m"}, "whole number"),
        ({"gpumem": -1}, "whole number"),
        ({"gpumem": "lots"}, "not a number"),
    ],
)
def test_bad_amounts_say_what_to_write(amounts, advice):
    with pytest.raises(InvalidRequest, match=f"container main .*{advice}$|{advice} from"):
        read_requests({"containers": [container(**amounts)]})


def test_a_site_can_rename_resources_and_change_defaults():
    words = Vocabulary(
        count="x.io/gpu", memory="x.io/mem", default_count=2, default_memory=3, default_cores=20, memory_factor=1024
    )

    def read(**limits):
        resources = {"limits": {f"x.io/{name}": amount for name, amount in limits.items()}}
        (request,) = read_requests({"containers": [{"name": "c", "resources": resources}, container(gpu=1)]}, words)
        return request.count, request.memory_mib, request.cores

    assert (read(mem="4"), read(gpu="1")) == ((2, 4096, 20), (1, 3072, 20))
    with pytest.raises(InvalidRequest, match=r"write 16$"):
        read(mem="16Gi")
    with pytest.raises(InvalidRequest, match=r"add nvidia\.com/gpu"):
        read_requests({"containers": [container(gpumem=1)]}, Vocabulary(default_count=0))


def test_a_grant_is_written_in_our_format_and_hamis():
    grant = {"main": (Slice("GPU-aa", 3000, 30), Slice("GPU-bb", 3000, 30))}
    annotations = grant_annotations(grant, "n1", ["init", "main"])
    assert decode_grant(annotations[GRANT_ANNOTATION]) == (grant, False)
    assert annotations[HAMI_DEVICES_ANNOTATION] == ";GPU-aa,NVIDIA,3000,30:GPU-bb,NVIDIA,3000,30:;"


def test_format_version_1_of_a_grant_opens():
    stored = '{"version":1,"containers":{"main":[{"uuid":"GPU-aa","memoryMiB":1024,"cores":25}]}}'
    assert decode_grant(stored) == ({"main": (Slice("GPU-aa", 1024, 25),)}, False)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "[" * 100_000,
        '{"version":2,"containers":{}}',
        '{"version":1,"containers":{"main":[{"uuid":"GPU-aa","memoryMiB":-5,"cores":0}]}}',
    ],
    ids=["empty", "list", "nested", "newer", "negative"],
)
def test_an_unreadable_grant_is_a_problem_of_that_pod_alone(text):
    read = read_pod(pod("p", container(gpu=1), annotations={GRANT_ANNOTATION: text}))
    assert not read.grant
    assert GRANT_ANNOTATION in read.problem


def test_a_bad_annotation_added_later_does_not_hide_the_grant():
    grant = {"main": (Slice(T4.uuid, 1000, 0),)}
    read = read_pod(pod("p", container(gpumem=1000), grant=grant, annotations={"nvidia.com/vgpu-mode": "mig"}))
    assert (read.grant, len(read.requests)) == (grant, 1)


def test_cards_round_trip_and_hamis_omitted_fields_are_zero():
    assert decode_cards(encode_cards([T4, A100])) == (T4, A100)
    (card,) = decode_cards('[{"id":"GPU-aa","count":10,"devmem":24576,"devcore":100,"type":"NVIDIA A10"}]')
    assert (card.index, card.healthy) == (0, False)


def test_a_node_with_an_unreadable_registration_offers_nothing():
    broken = node("n1", T4)
    broken["metadata"]["annotations"][REGISTER_ANNOTATION] = "GPU-aa,10,24576"
    read = read_node(broken)
    assert (read.offers_its_cards, read.has_other_plugin) == (False, False)
