import math

import numpy as np
import pytest

from hami.placement.pack.market import DEAREST, SHARPNESS, Market


def settled(gaps, sizes, frequencies):
    counts = np.zeros((1, 101))
    counts[0, list(gaps)] = list(gaps.values())
    market = Market(counts, np.array([sizes]), np.array(frequencies, float))
    scarcity = np.full(len(sizes), 1 / DEAREST)
    for _ in range(5):
        scarcity, worth = market.settle(scarcity)
    return scarcity, worth[0]


def test_a_gap_is_worth_the_soft_maximum_over_the_sets_that_fit_it():
    scarcity, worth = settled({100: 50, 45: 10}, [30, 45], [3, 1])
    small, large = np.array([0.75, 0.25]) * np.exp(scarcity * DEAREST * SHARPNESS * np.array([0.30, 0.45]))
    for gap in (0, 29, 30, 60, 75, 100):
        total = sum(
            small**a / math.factorial(a) * large**b / math.factorial(b)
            for a in range(4)
            for b in range(3)
            if 30 * a + 45 * b <= gap
        )
        assert worth[gap] == pytest.approx(math.log(total) / SHARPNESS)


def test_a_glut_of_gaps_makes_each_worth_less():
    few = settled({100: 100, 19: 2}, [81, 16], [1, 1])[1]
    many = settled({100: 100, 19: 2000}, [81, 16], [1, 1])[1]
    assert many[19] < few[19] / 3


def test_a_slice_with_no_room_pays_the_most():
    scarcity, _ = settled({40: 100}, [20, 90], [1, 1])
    assert scarcity[1] == pytest.approx(1, abs=0.05)
    assert scarcity[0] < 0.6
