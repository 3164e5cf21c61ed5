import random
from functools import partial

import pytest

from benchmarks.packing import trace
from benchmarks.packing.baselines import BestFit
from benchmarks.packing.product import Product
from benchmarks.packing.replay import Choice, replay

NODES = [trace.TraceNode(32_000, 100_000, 4, model) for model in ("T4", "P100") * 15]


def pod(milli, cards=1, cpu=4000, models=()):
    return trace.TracePod(cpu, 1000, cards, milli, frozenset(models))


@pytest.mark.parametrize("copies", [10, 500])
def test_arrivals_are_extended_or_thinned_to_the_load(copies):
    arriving = trace.arrivals([pod(500), pod(0, cards=0)] * copies, 100_000, random.Random(1))
    assert sum(each.gpu_milli for each in arriving) == 130_000


def test_the_ceiling_counts_what_large_slices_must_leave():
    assert trace.ceiling([pod(800)], 100_000) == pytest.approx(80)
    assert trace.ceiling([pod(800), pod(200)], 100_000) == 100


def test_a_policy_that_overcommits_is_stopped():
    class FirstCard:
        def place(self, pod, fitting):
            return Choice(0, [0])

    with pytest.raises(RuntimeError, match="does not fit"):
        replay(lambda cluster: FirstCard(), NODES, [pod(600)], seed=1)


def test_through_the_ledger_pack_allocates_more_than_best_fit():
    pods = [pod(320), pod(470), pod(650), pod(1000, cpu=12_000), pod(1000, cards=2), pod(0, cards=0)] * 10
    pods += [pod(470, models=["T4"])] * 10
    pack = replay(partial(Product, policy="pack", places_every_pod=True), NODES, pods, seed=1)
    assert pack.at_130 > replay(BestFit, NODES, pods, seed=1).at_130
