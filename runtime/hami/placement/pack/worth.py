"""What a card is worth in each state.

The market knows one size for a slice: the larger of its shares of memory and of cores. A card with unequal amounts
of the two left offers a different gap to each lean of slice, from nearly all memory to nearly all cores, and is worth
the mean of those gaps over the mix.
"""

from collections.abc import Mapping

import numpy as np

from .cards import IDLE, LEVELS, STATES, WHOLE, Cards
from .inputs import Floats, Integers, Slice
from .market import DEAREST, Market

_STEEPEST = 4  # Leans are powers of two of cores over memory. At this one the lesser resource is ignored.


def _gap_by_state(lean: int) -> Integers:
    cores, memory = np.divmod(np.arange(STATES), LEVELS)
    greater, lesser = (cores, memory) if lean > 0 else (memory, cores)
    gaps: Integers = np.minimum(greater, lesser * (WHOLE if abs(lean) == _STEEPEST else 2 ** abs(lean)))
    return gaps


_GAP = [_gap_by_state(lean) for lean in range(-_STEEPEST, _STEEPEST + 1)]


class CardWorth:
    def __init__(self) -> None:
        self.worth: Floats = np.zeros(0)  # By state, in cards at the usual price.
        self.useful: Floats = np.zeros(0)  # By state, as a share of an idle card of the same kind.
        self._scarcity: dict[Slice, float] = {}

    def revalue(self, cards: Cards, counts: Mapping[Slice, int]) -> None:
        slices = [wanted for wanted in counts if any(kind.suits(wanted) for kind in cards.kinds)]
        frequencies = np.array([counts[wanted] for wanted in slices], float)
        suits = np.array([[kind.suits(wanted) for wanted in slices] for kind in cards.kinds])
        percents = np.array([[kind.percents(wanted) for wanted in slices] for kind in cards.kinds])
        sizes = percents.max(axis=2).clip(1, WHOLE).astype(np.intp) * suits
        ratios = np.log2(percents[..., 1] + 1e-9) - np.log2(percents[..., 0])
        leans = ratios.round().clip(-_STEEPEST, _STEEPEST).astype(np.intp) + _STEEPEST
        shares = [_shares(leans[kind], sizes[kind] * frequencies) for kind in range(len(sizes))]

        census = np.bincount(cards.state.ravel(), minlength=len(sizes) * STATES).reshape(-1, STATES)
        gaps = np.zeros((len(sizes), LEVELS))
        for kind, cards_by_state in enumerate(census):
            present = (cards_by_state > 0).nonzero()[0]
            for lean, share in shares[kind].items():
                gaps[kind] += share * np.bincount(_GAP[lean][present], cards_by_state[present], LEVELS)

        guess = np.array([self._scarcity.get(wanted, 1 / DEAREST) for wanted in slices])
        scarcity, gap_worth = Market(gaps, sizes, frequencies).settle(guess)
        self._scarcity = dict(zip(slices, scarcity.tolist(), strict=True))

        gap_worth = _hedged(gap_worth, gaps[:, 1:].sum())
        worth = np.zeros(census.shape)
        for kind, by_gap in enumerate(gap_worth):
            for lean, share in shares[kind].items():
                worth[kind] += (share * by_gap).take(_GAP[lean])
        self.worth = worth.ravel()
        self.useful = (worth / worth[:, IDLE, None]).ravel()


def _hedged(gap_worth: Floats, open_cards: float) -> Floats:
    """The market counts on the mix arriving as expected. With few cards it will not, and large gaps are safer."""
    doubt = min(0.4, 3 / np.sqrt(open_cards + 1))
    hedged: Floats = (1 - doubt) * gap_worth + doubt * gap_worth[:, -1:] * np.linspace(0, 1, LEVELS) ** 2
    return hedged


def _shares(leans: Integers, volumes: Floats) -> dict[int, float]:
    """Each lean's part of the demand."""
    return {lean: share for lean, share in enumerate(np.bincount(leans, volumes / volumes.sum())) if share}
