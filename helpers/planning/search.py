"""Ask the model for the best step size at each length of run, and the shortest run.

The best step depends on the length alone, and lengths are tried in an order that does
not depend on the tolerance. So a stricter tolerance never gets a shorter run.
"""

from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np

from helpers.planning.loss import SCHEDULES, LossModel

MOST_STEPS = 1e30
EXACT_UP_TO = 32  # beyond twice this many epochs, lengths are up to 1/32 apart
GALLOP = 48  # lengths passed over at first, once they are long: a factor of about 4
RUNG = 0.9  # from one step size to the next. The loss is flat near its least
STRIDE = 8  # rungs between the first tries: a factor of 2.3
MARGIN = 1e-9  # far above the rounding error of a loss
RTOL = 0.04  # how closely coarse and fine predictions must agree
# How much further a constant step is watched, in lengths of the run. The noise of flat
# components builds up late, and may crest before the flattest has lost its bias.
FURTHER = (1, 8, 64, 1e6)


class Proposal(NamedTuple):
    alpha: float
    excess_loss: float  # at the end
    highest_loss: float  # there or, if the run could go on, later


class Search:
    """The runs of one model whose step size is at most `largest`."""

    def __init__(self, model: LossModel, largest: float) -> None:
        self.model = model
        self.largest = largest
        self.best = cache(self._best)

    def lengths(self, tolerance: float) -> list[int]:
        """The steps of the shortest run that meets the tolerance, and of all longer."""

        def meets(steps: int) -> bool:
            if self._least_bias(self.largest, steps) > tolerance:
                return False
            return self.best(steps).highest_loss <= tolerance

        lengths = _lengths(self.model.epoch)
        short = long = 0  # positions in `lengths`
        while not meets(lengths[long]):
            short = long + 1
            long += min(long + 1, GALLOP)
            if long >= len(lengths):
                raise ValueError(
                    f"this needs over {MOST_STEPS:.0e} steps: standardize the columns"
                )
        return lengths[bisect_left(lengths, True, short, long, key=meets) :]

    def _best(self, steps: int) -> Proposal:
        """The run of this length that ends lowest, by the model."""
        stops = _watched(self.model, steps)
        alpha = self._best_step(steps, stops, splits=1)
        splits, losses = self.model.resolve(alpha, steps, [steps], RTOL)
        if splits > 2:  # the quick look was too coarse to choose by
            alpha = self._best_step(steps, stops, splits)
            splits, losses = self.model.resolve(alpha, steps, [steps], RTOL)
        if len(stops) > 1:  # twice the splits that did for the end will do for these
            losses = self.model.losses(alpha, steps, stops, 2 * splits)
        return Proposal(alpha, float(losses[0]), float(losses.max()))

    def _best_step(self, steps: int, stops: list[int], splits: int) -> float:
        """Go down a ladder of step sizes in strides, then look around the best rung.

        Momentum's swings give the loss several dips. So we do not stop at the first,
        but only where the bias alone is worse than the best so far.
        """

        def alpha(rung: int) -> float:
            return self.largest * RUNG**rung

        @cache
        def loss(rung: int) -> float:
            return self.model.losses(alpha(rung), steps, stops, splits).max()

        best = 0
        rung = STRIDE
        # The margin ends the search where the steps are too short to change anything.
        while self._least_bias(alpha(rung), steps) < (1 - MARGIN) * loss(best):
            best = min(best, rung, key=loss)
            rung += STRIDE
        for stride in STRIDE // 2, STRIDE // 4, STRIDE // 8:
            best = min(best, max(best - stride, 0), best + stride, key=loss)
        return alpha(best)

    def _least_bias(self, alpha: float, steps: int) -> float:
        """An excess loss that the run cannot beat, and that takes no time to find.

        Steps that add up to T leave at least ``exp(-2 lambda T)`` of a component, if
        each is short for it. Momentum lengthens a step by ``1 / (1 - momentum)``. Any
        other component might vanish at once.
        """
        model = self.model
        method = model.method
        shrink = alpha * model.top * model.lam / (1 - method.momentum)
        is_short = shrink < (1 - method.momentum) / 4  # and so does not swing
        total = (steps + 1) * float(SCHEDULES[method.schedule](0.5))
        left = np.where(is_short, np.exp(-2 * shrink * total), 0)
        return float((left * model.start) ** 2 @ model.lam)


def _lengths(epoch: int) -> list[int]:
    """The steps of the runs that a search considers: whole epochs, ascending."""
    epochs = [1]
    while epochs[-1] * epoch < MOST_STEPS:
        epochs.append(epochs[-1] + max(epochs[-1] // EXACT_UP_TO, 1))
    return [count * epoch for count in epochs]


def _watched(model: LossModel, steps: int) -> list[int]:
    """The end of a run and, at a constant step, later stops: a dip does not count."""
    if model.method.schedule != "constant":
        return [steps]
    # Momentum's swings die away in about this many steps, and 30 stops catch a crest.
    swinging = 3 / (1 - model.method.momentum) - 3
    swings = np.linspace(0, swinging, 30)
    later = [steps * multiple for multiple in FURTHER]
    further = {int(extra) for extra in [*swings, *later]}
    return sorted({steps + extra - extra % model.epoch for extra in further})
