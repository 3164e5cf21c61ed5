"""What a gap on a card is worth, given the gaps that exist and the slices that are asked for.

Each slice has a price, and each gap sells itself to the set of slices that pays most. A slice's price falls as the
room for it outgrows its share of the demand. So a gap is worth little when few slices fit it or there are many like
it, and a card model is dear when many pods insist on it.

"Pays most" is softened: a gap takes each set that fits with a weight of exp(price of the set). The total weight then
follows from a short recurrence, its logarithm is the gap's worth, and the prices at which supply meets demand
minimise a smooth convex function, which Newton's method solves in a step or two from the previous prices.
"""

from typing import NamedTuple

import numpy as np

from .cards import LEVELS, WHOLE
from .inputs import Floats, Integers

SHARPNESS = 60  # The price of a whole card. Higher tells finer differences apart, but prices settle more slowly.
DEAREST = 3  # What a slice with no room left pays, as a multiple of its size.
_LARGEST_EXPONENT = 540  # Leaves room below float64's 709 for the sums.
_MOST_STEPS = 6
_SETTLED = 0.01
_GAPS = np.arange(LEVELS)


class _Trial(NamedTuple):
    prices: Floats  # [slice]
    weights: Floats  # [kind, slice]
    totals: Floats  # [kind, gap]
    imbalance: float


class Market:
    def __init__(self, gaps: Floats, sizes: Integers, frequencies: Floats) -> None:
        """`gaps[kind, percent]` counts cards. `sizes[kind, slice]` is in percents, and 0 where the slice cannot go."""
        self._gaps = gaps
        self._sizes = sizes
        self._odds = (sizes > 0) * frequencies / frequencies.sum()

        room = (gaps @ _GAPS + 1)[:, None] * (sizes > 0)
        usual_size = (room * sizes).sum(axis=0) / room.sum(axis=0)
        smallest = np.where(sizes > 0, sizes, WHOLE).min(axis=0)
        self._ceiling = np.minimum(DEAREST * SHARPNESS * usual_size, _LARGEST_EXPONENT * smallest) / WHOLE

        # Demand is scaled to the room that it could use, so prices mean the same in an empty and a full cluster.
        volume = frequencies * usual_size
        usable = (_GAPS[:, None] >= smallest) @ volume / volume.sum()
        self._demand = frequencies * (gaps.sum(axis=0) @ (_GAPS * usable) + WHOLE) / volume.sum()

    def settle(self, scarcity: Floats) -> tuple[Floats, Floats]:
        """From a guess at each slice's scarcity (0 to 1), the settled scarcity and `worth[kind, percent]` in cards."""
        best = self._try(scarcity * self._ceiling)
        for _ in range(_MOST_STEPS):
            better = self._improve(best)
            if better is None:
                break
            best = better
        return best.prices / self._ceiling, np.log(best.totals) / SHARPNESS

    def _try(self, prices: Floats) -> _Trial:
        weights = self._odds * np.exp(prices)
        by_size = np.zeros_like(self._gaps)
        np.add.at(by_size, (np.arange(len(by_size))[:, None], self._sizes), weights * self._sizes)
        exact = np.zeros_like(by_size)  # The weight of all sets of exactly this size.
        exact[:, 0] = 1
        for size in range(1, LEVELS):
            exact[:, size] = np.vecdot(by_size[:, size:0:-1], exact[:, :size]) / size
        totals = exact.cumsum(axis=1)
        imbalance = (self._gaps * np.log(totals)).sum() + self._demand @ (prices - self._ceiling * np.log(prices))
        return _Trial(prices, weights, totals, float(imbalance))

    def _improve(self, trial: _Trial) -> _Trial | None:
        sold, sensitivity = self._sales(trial)
        slope = sold + self._demand * (1 - self._ceiling / trial.prices)
        step = np.linalg.solve(sensitivity + np.diag((sold + self._demand) / trial.prices), -slope)
        if -slope @ step < _SETTLED * self._demand.sum():
            return None
        for length in (1, 0.4, 0.1, 0.02):
            moved = self._try(np.clip(trial.prices + length * step, trial.prices / 4, self._ceiling))
            if moved.imbalance < trial.imbalance:
                return moved
        return None

    def _sales(self, trial: _Trial) -> tuple[Floats, Floats]:
        """How many of each slice the gaps take at these prices, and how that moves with each price."""
        sold = np.zeros(len(trial.prices))
        sensitivity = np.zeros((len(sold), len(sold)))
        for gaps, sizes, weights, totals in zip(self._gaps, self._sizes, trial.weights, trial.totals, strict=True):
            present = gaps.nonzero()[0]
            # left[gap, percent]: the gap's total weight with that much of it taken, relative to the whole gap's.
            rest = present[:, None] - np.arange(2 * LEVELS)
            left = np.where(rest >= 0, totals.take(rest, mode="clip"), 0) / totals[present, None]
            taken = left[:, sizes] * weights
            sold += gaps[present] @ taken
            pairs = (gaps[present] @ left)[sizes[:, None] + sizes] * weights * weights[:, None]
            sensitivity += pairs - (taken.T * gaps[present]) @ taken
        return sold, sensitivity + np.diag(sold)
