from dataclasses import astuple, replace

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from hami.model.grants import HAMI_DEVICES_ANNOTATION, Slice
from hami.model.nodes import CORDON_ANNOTATION
from tests.support.objects import A100, T4, container, pod
from tests.support.report import metrics, node, report_of, tenant


def test_grants_are_set_against_use():
    busy, idle = tenant("busy", "a", 4000, 30), tenant("idle", "a", 8000, namespace="lazy")
    pods = [busy, idle, tenant("done", "a", 1000, phase="Succeeded"), pod("waiting", container(gpumem=9000))]
    report = report_of([node("a", T4), node("cpu")], pods, a=metrics((busy, 3000), (busy, 500), outside=200))
    assert [(row.pod, row.granted_mib, row.used_mib) for row in report.slices] == [
        ("idle", 8000, 0),
        ("busy", 4000, 3500),
    ]
    assert [(row.namespace, row.unused_mib, row.idle_pods, row.waiting_pods) for row in report.namespaces] == [
        ("lazy", 8000, 1, 0),
        ("team", 500, 0, 1),
    ]
    (card,) = report.cards
    assert (card.granted_mib, card.used_mib, card.outside_pods_mib, card.granted_cores) == (12000, 3700, 200, 30)
    assert card.busy_percent is None
    assert (report.totals.nodes, report.totals.used_mib, report.totals.free_mib) == (1, 3500, 3360)


def test_what_was_not_measured_is_neither_zero_nor_unused():
    seen, unseen = tenant("seen", "a", 4000), tenant("unseen", "b", 8000)
    nodes = [node("a", T4), node("b", T4)]
    report = report_of(nodes, [seen, unseen], a=metrics((seen, 1000)))
    assert [row.used_mib for row in (*report.slices, *report.cards, *report.nodes)] == [1000, None] * 3
    (team,) = report.namespaces
    assert (team.granted_mib, team.measured_mib, team.unused_mib, team.idle_pods) == (12000, 4000, 3000, 0)
    blind = report_of(nodes, [seen, unseen])
    assert (blind.totals.used_mib, blind.namespaces[0].unused_mib, blind.namespaces[0].idle_pods) == (None, None, None)


def test_a_card_that_the_agent_could_not_read_is_not_measured():
    report = report_of([node("a", T4, A100)], [tenant("one", "a", 4000, card=A100)], a=metrics())
    assert ([row.used_mib for row in report.cards], report.slices[0].used_mib) == ([0, None], None)
    assert report.nodes[0].not_measured_because == "its agent could not read every card"


def test_use_beyond_a_grant_does_not_hide_a_neighbours_waste():
    greedy, idle, stray = (
        tenant("greedy", "a", 1000),
        tenant("idle", "a", 4000),
        pod("stray", container(), nodeName="a"),
    )
    answer = metrics((greedy, 6000), (stray, 300), over=[(greedy, 5000), (stray, 300)])
    report = report_of([node("a", T4)], [greedy, idle, stray], a=answer)
    assert [(row.granted_mib, row.over_mib) for row in report.slices] == [(1000, 5000), (4000, 0), (0, 300)]
    assert report.namespaces[0].unused_mib == 4000


def test_an_init_container_and_a_pod_of_hamis_are_charged_as_the_scheduler_does():
    grant = {"load": (Slice(T4.uuid, 5000, 0),), "main": (Slice(T4.uuid, 2000, 0),)}
    starting = pod("new", container(gpumem=2000), init=[container("load", gpumem=5000)], grant=grant, nodeName="a")
    annotations = {HAMI_DEVICES_ANNOTATION: f"{T4.uuid},NVIDIA,3000,0:;"}
    old = pod("old", container(gpu=1, gpumem=3000), annotations=annotations, nodeName="a")
    assert [row.granted_mib for row in report_of([node("a", T4)], [starting, old]).slices] == [5000, 3000]


def test_gpus_that_are_not_shared_are_listed():
    nodes = [node("gpu-10", allocatable=4), node("gpu-9", amounts={"nvidia.com/mig-1g.5gb": "7"})]
    report = report_of(nodes, [pod("whole", container(gpu=1), nodeName="gpu-10")])
    assert [(row.node, row.unshared_gpus) for row in report.nodes] == [("gpu-9", 7), ("gpu-10", 4)]
    assert [(row.pod, row.uuid, row.used_mib) for row in report.slices] == [("whole", "", None)]


@pytest.mark.parametrize(
    ("its_node", "pods", "expected"),
    [
        (node("a", T4), [tenant("one", "a", 14336, 99)], None),
        (node("a", T4), [tenant("one", "a", 15360, 100)], None),
        (node("a", T4), [tenant("one", "a", 15360)], None),
        (node("a", T4), [tenant("one", "a", 15000, 10)], ("Under 1 GiB of the card's memory is free", 1, 360, 90)),
        (node("a", T4), [tenant("one", "a", 360, 100)], ("All of the card's compute is granted", 1, 15000, 0)),
        (
            node("a", replace(T4, slots=1)),
            [tenant("one", "a", 360)],
            ("All of the card's slots are taken", 1, 15000, 0),
        ),
        (node("a", replace(T4, healthy=False)), [], ("The card is unhealthy", 1, 15360, 100)),
        (node("a", T4, annotations={CORDON_ANNOTATION: T4.uuid}), [], ("The card is cordoned", 1, 15360, 100)),
        (node("a", T4, A100, cordoned=True), [], ("The node is cordoned", 2, 56320, 200)),
        (node("a", T4, ready=False), [], ("The node is not Ready", 1, 15360, 100)),
        (node("a", T4, allocatable=0), [], ("The kubelet offers none of the node's free slots", 1, 15360, 100)),
        (
            node("a", T4),
            [pod("hog", {"name": "main", "resources": {"requests": {"cpu": "16"}}}, nodeName="a")],
            ("The node's CPUs are all requested", 1, 15360, 100),
        ),
    ],
)
def test_what_is_stranded(its_node, pods, expected):
    report = report_of([its_node], pods)
    assert list(map(astuple, report.stranded)) == ([expected] if expected else [])
    totals = report.totals
    assert totals.granted_mib + totals.free_mib + totals.stranded_mib == totals.memory_mib


def test_the_default_sizes_are_the_clusters_own_and_the_usual_ones():
    pods = [tenant("one", "a", 2048), tenant("two", "a", 3000, 30), pod("waiting", container(gpu=2, gpumem=12000))]
    taint = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
    assert list(map(astuple, report_of([node("a", T4, A100, taints=[taint])], pods).sizes)) == [
        ("2 GiB", 1, 0, 15, 1, 20552),
        ("3,000 MiB, 30% compute", 1, 0, 5, 1, 36272),
        ("8 GiB", 0, 0, 6, 1, 2120),
        ("1 whole card", 0, 0, 1, 1, 10312),
        ("12,000 MiB on each of 2 cards", 0, 1, 0, 0, 51272),
    ]


@pytest.mark.parametrize(
    ("size", "name", "count"),
    [
        ({"gpumem": 7000}, "7,000 MiB", 7),
        ({"nvidia.com/gpumem": "7k"}, "7,000 MiB", 7),
        ({"gpumem": 7000, "gputype": "T4"}, "7,000 MiB, gputype T4", 2),
        ({"gpumem": 7000, "cpu": 5}, "7,000 MiB, cpu 5", 3),
        ({"gpumem-percentage": 30}, "30% memory", 6),
        ({"gpu": 2}, "2 whole cards", 1),
    ],
)
def test_a_size_is_written_like_limits(size, name, count):
    (row,) = report_of([node("a", T4, A100)], sizes=[size]).sizes
    assert (row.size, row.more_fit) == (name, count)


def test_sizes_are_in_the_sites_own_words():
    values = {"resourceMem": "example.com/vram", "devices": {"nvidia": {"memoryFactor": 1024}}}
    (row,) = report_of([node("a", T4)], sizes=[{"vram": 5}], values=values).sizes
    assert (row.size, row.more_fit) == ("5 GiB", 3)


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ({"gpumen": 4096}, "gpumen is not one of gpu, gpumem, "),
        ({"gpumem": "4Gi"}, "write 4096"),
        ({"gpumem": None}, "not a number"),
        ({"gpucores": 0.5}, "write 50"),
        ({"memory": 4096}, "asks for no GPU"),
        ({"gpu": 0}, "asks for no GPU"),
        ({"gpu": 1, "cpu": "many"}, "'many' is not a quantity"),
        ({"gpu": 1, "cpu": -1}, "cpu is negative"),
        ({"gpumem": 1, "nvidia.com/gpumem": 2}, "names a resource twice"),
    ],
)
def test_a_bad_size_is_refused(size, message):
    with pytest.raises(SiteError, match=f"hami_report_sizes has .*{message}"):
        report_of([node("a", T4)], sizes=[size])


def test_a_cluster_without_gpus_has_a_report():
    report = report_of([node("cpu")])
    assert (report.cards, {row.more_fit for row in report.sizes}) == ([], {0})
