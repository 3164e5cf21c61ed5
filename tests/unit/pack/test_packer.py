import itertools
import random
import tracemalloc
from dataclasses import fields

import numpy as np
import pytest

from hami.placement.pack import Nodes, Packer, Shape
from hami.placement.pack.mix import WINDOW

pytestmark = pytest.mark.filterwarnings("error")  # An overflow or a NaN must not pass quietly.

REVISIONS = itertools.count()


def node(cards=1, mib=10_000, model=0, cpu=1_000_000, memory=1_000_000, cores=100, slots=10):
    return {"cards": cards, "mib": mib, "model": model, "cpu": cpu, "memory": memory, "cores": cores, "slots": slots}


def pod(percent=0, mib=0, cores=0, count=1, cpu=1000, memory=1000, models=None):
    return Shape(cpu, memory, count, mib, percent / 100, cores, models and frozenset(models))


def cluster(*specs):
    column = {key: np.array([spec[key] for spec in specs]) for key in specs[0]}
    present = np.arange(column["cards"].max()) < column["cards"][:, None]
    per_card = [present * column[key][:, None] for key in ("mib", "cores", "mib", "cores", "slots", "model")]
    return Nodes(column["cpu"], column["memory"], *per_card, np.array([next(REVISIONS) for _ in specs]))


def memory_of(shape, nodes):
    if shape.card_memory_mib:
        return np.full_like(nodes.card_memory_mib, shape.card_memory_mib)
    return nodes.card_memory_mib * round(shape.card_memory_fraction * 100) // 100


def take(nodes, shape, row, cards):
    nodes.free_cpu_milli[row] -= shape.cpu_milli
    nodes.free_memory_mib[row] -= shape.memory_mib
    nodes.free_card_memory_mib[row, cards] -= memory_of(shape, nodes)[row, cards]
    nodes.free_card_cores[row, cards] -= shape.cores
    nodes.free_card_slots[row, cards] -= 1
    nodes.revision[row] = next(REVISIONS)


def candidates(nodes, shape):
    usable = (nodes.free_card_memory_mib >= memory_of(shape, nodes)) & (nodes.free_card_slots > 0)
    usable &= nodes.free_card_cores >= max(shape.cores, 1)
    if shape.models:
        usable &= np.isin(nodes.card_model, list(shape.models))
    host = (nodes.free_cpu_milli >= shape.cpu_milli) & (nodes.free_memory_mib >= shape.memory_mib)
    rows = (host & (usable.sum(axis=1) >= shape.count)).nonzero()[0]
    return rows, usable[rows]


def choose(packer, nodes, shape):
    rows, usable = candidates(nodes, shape)
    node_cost, card_cost = packer.costs(shape, nodes, rows, usable)
    assert np.isfinite(node_cost).all()
    assert not shape.count or (np.isfinite(card_cost) == usable).all()
    if not len(rows):
        return None
    best = node_cost.argmin()
    return rows[best], card_cost[best].argsort(kind="stable")[: shape.count].tolist()


def schedule(packer, nodes, shape):
    packer.observe(shape)
    if choice := choose(packer, nodes, shape):
        take(nodes, shape, *choice)
    return choice


def having_seen(*shapes, times=50):
    packer = Packer()
    for shape in shapes * times:
        packer.observe(shape)
    return packer


def test_with_no_history_it_fills_a_used_card():
    nodes = cluster(node(2), node(2))
    take(nodes, pod(50), 1, [1])
    assert choose(Packer(), nodes, pod(30)) == (1, [1])


def test_it_leaves_a_gap_for_the_slice_that_fills_it():
    nodes = cluster(node(), node())
    take(nodes, pod(50), 0, [0])
    take(nodes, pod(20), 1, [0])
    # The tightest fit would leave 20 and 80; this leaves 50 twice.
    assert choose(having_seen(pod(50), pod(50), pod(50), pod(30)), nodes, pod(30)) == (1, [0])


def test_the_mix_follows_a_change_of_workload():
    nodes = cluster(node(), node())
    take(nodes, pod(50), 0, [0])
    take(nodes, pod(20), 1, [0])
    packer = having_seen(pod(80), times=2 * WINDOW)
    assert choose(packer, nodes, pod(30)) == (0, [0])
    for _ in range(WINDOW):
        packer.observe(pod(50))
    assert choose(packer, nodes, pod(30)) == (1, [0])


def test_it_spares_the_model_that_other_pods_insist_on():
    nodes = cluster(node(4, model=0), node(4, model=1))
    assert choose(having_seen(pod(100, models=[0]), pod(100, models=[0]), pod(100)), nodes, pod(100))[0] == 1
    assert choose(having_seen(pod(100, models=[1]), pod(100, models=[1]), pod(100)), nodes, pod(100))[0] == 0


def test_it_spares_the_only_cards_that_hold_a_large_slice():
    nodes = cluster(node(2, mib=81_559), node(2, mib=15_360, model=1))
    assert choose(having_seen(pod(mib=70_000), pod(mib=14_000)), nodes, pod(mib=14_000))[0] == 1


def test_it_pairs_a_slice_of_cores_with_a_slice_of_memory():
    computes, stores = pod(10, cores=45), pod(45, cores=10)
    nodes = cluster(node(2))
    take(nodes, computes, 0, [0])
    take(nodes, stores, 0, [1])
    packer = having_seen(computes, stores)
    assert choose(packer, nodes, computes) == (0, [1])
    assert choose(packer, nodes, stores) == (0, [0])


def test_a_small_slice_does_not_take_the_last_slot_of_a_roomy_card():
    nodes = cluster(node(slots=1), node())
    assert choose(having_seen(pod(5), pod(60)), nodes, pod(5))[0] == 1


@pytest.mark.parametrize("resource", ["cpu", "memory"])
@pytest.mark.parametrize("count", [0, 1])
def test_a_hungry_pod_goes_where_it_starves_no_card(resource, count):
    nodes = cluster(node(4, **{resource: 40_000}), node(4, **{resource: 90_000}))
    packer = having_seen(pod(100, **{resource: 10_000}))
    assert choose(packer, nodes, pod(100, count=count, **{resource: 35_000}))[0] == 1


def test_a_frugal_pod_goes_where_cpu_is_short():
    nodes = cluster(node(4, cpu=90_000), node(4, cpu=30_000))
    assert choose(having_seen(pod(100, cpu=10_000)), nodes, pod(100, cpu=500))[0] == 1


def test_it_keeps_idle_cards_together_for_pods_that_need_several():
    nodes = cluster(node(4), node(8))
    take(nodes, pod(100), 1, [0, 1, 2])
    assert choose(having_seen(pod(100), pod(100, count=4)), nodes, pod(100))[0] == 1


def test_it_follows_a_cluster_that_grows():
    packer = having_seen(pod(30))
    nodes = cluster(node())
    choose(packer, nodes, pod(30))
    for added in (node(), node(4, mib=40_000, model=1)):
        grown = cluster(*[node()] * len(nodes.revision), added)
        grown.revision[:-1] = nodes.revision
        last = len(nodes.revision)
        take(grown, pod(70), last, [0])
        assert choose(packer, grown, pod(30)) == (last, [0])
        take(grown, pod(30), last, [0])
        nodes = grown


def test_a_stream_of_complementary_slices_wastes_almost_nothing():
    shapes = [pod(percent) for percent in (35, 65, 45, 55) * 150]
    random.Random(1).shuffle(shapes)
    nodes, packer = cluster(*[node(4)] * 70), Packer()
    for shape in shapes:
        schedule(packer, nodes, shape)
    assert nodes.free_card_memory_mib.sum() / nodes.card_memory_mib.sum() < 0.01


@pytest.mark.parametrize("seed", range(12))
def test_any_cluster_and_any_pods_get_finite_costs(seed):
    pick = random.Random(seed).choice
    nodes = cluster(
        *(
            node(
                cards=pick([0, 1, 3, 16]),
                mib=pick([1, 512, 15_360, 1_000_000]),
                model=pick([0, 7]),
                cpu=pick([-5, 0, 4000, 10**12]),
                memory=pick([0, 10**6, 10**6]),
                cores=pick([50, 100, 300]),
                slots=pick([0, 1, 10, 10]),
            )
            for _ in range(20)
        )
    )
    packer = Packer()
    shapes = [
        pod(
            percent=pick([1, 29, 100]),
            mib=pick([0, 0, 1, 500, 15_360, 2_000_000]),
            cores=pick([0, 1, 50, 100]),
            count=pick([0, 1, 1, 1, 3, 1024]),
            cpu=pick([0, 0, 100, 10**9]),
            memory=pick([0, 100]),
            models=pick([None, None, [7], [99]]),
        )
        for _ in range(50)
    ]
    assert any([schedule(packer, nodes, shape) for shape in shapes])  # noqa: C419 (every pod must be tried)


def test_a_cluster_with_no_open_card_still_takes_a_pod_with_no_gpu():
    assert choose(Packer(), cluster(node(slots=0)), pod(count=0)) == (0, [])


def test_costs_leave_the_nodes_alone():
    nodes = cluster(node(2), node(2))
    for column in fields(nodes):
        getattr(nodes, column.name).flags.writeable = False
    assert choose(having_seen(pod(40)), nodes, pod(40, count=2)) == (0, [0, 1])


def test_memory_stays_bounded_when_no_two_pods_are_alike():
    packer = Packer()
    held = []
    tracemalloc.start()
    for start in (1, 1 + 3 * WINDOW):
        for mib in range(start, start + 3 * WINDOW):
            packer.observe(pod(mib=mib))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] < 1.3 * held[0]
