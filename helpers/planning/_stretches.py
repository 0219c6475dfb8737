"""The weights of a run's pulls, summed at a cost that hardly grows with its length.

The chapter "Equal weight for every row" (weights.ipynb, what-plan-adds) writes the
final error as a sum of the steps' pulls, each times a weight. A run may have 1e20
steps, so we cannot add them one by one. We cut it into a few dozen *stretches*, and
hold the step size constant in each. There a component of the error is a sum of
*modes*: one without momentum, and two with it. A step multiplies a mode by
``1 - gap``. So within a stretch the weights are sums of geometric sequences, and
their totals, squares and products have closed forms. For one component, a step is

    velocity = momentum * velocity + lam * error - pull
    error = error - alpha * velocity

where the *pull* is the random part of the step, and its *weight* is its effect on the
result.

Gaps can be as small as 1e-30, so we keep ``gap`` and never ``1 - gap``, and take powers
by `log1p` and `expm1`. With momentum the modes may swing, and are then complex. With
averaging, a very flat component's `squares` still has an error of about EPS / lam^2.
That does no harm, since the loss multiplies it by lam twice: once in the noise.

A *stop* is a step count at which a result is wanted. An `epoch` is counted in steps.
With replacement it is 1, since no two steps are then tied to each other.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expm1, log1p  # accurate for complex numbers, unlike NumPy's

from helpers._inputs import Floats

# The first three quarters of a run are cut evenly. In the last, a decaying step falls
# through many decades, so there each stretch leaves a fixed part of the steps to come.
# These two set only the speed: `LossModel.resolve` splits until the answer settles.
EVEN_STRETCHES = 6
TAIL_RATIO = 0.7
# Imaginary, so that `sqrt` and `log1p` go complex where they must. It also keeps two
# modes distinct where they would coincide, and log(1 - gap) finite at a gap of 1.
NUDGE = 1 + 1e-12j
# The logarithm of a factor that is 1 for any run, yet avoids 0 / 0 in a geometric sum.
NEVER_SHRINKS = -1e-200


def cut(steps: int, stops: list[int], epoch: int, splits: int) -> list[int]:
    """The step counts at which stretches meet, from 0 to the last stop.

    The schedule ends after `steps`, and if it is constant, stops may lie beyond. Each
    stretch of the coarsest cut is made into `splits` stretches. Every stretch is a
    number of whole epochs or lies within one. Every stop is a cut.
    """
    cuts = {0, *stops}
    for start, end in pairwise(sorted(cuts | _landmarks(steps))):
        length = end - start
        # A cut within an epoch brings two more, so we avoid one where we can.
        unit = epoch if length >= splits * epoch else 1
        for piece in range(splits):
            place = start + length * piece // splits
            cuts.add(place - place % unit)
    epoch_starts = {place - place % epoch for place in cuts}
    epoch_ends = {place + -place % epoch for place in cuts}  # rounded up
    last_stop = max(stops)
    return sorted(k for k in cuts | epoch_starts | epoch_ends if k <= last_stop)


def _landmarks(steps: int) -> set[int]:
    """The coarsest cut: even at first, and closer and closer towards the end.

    There is a cut for each doubling of `steps`, which leaves about sqrt(steps) / 4
    steps in the last stretch. A decaying step does little in those.
    """
    even = {3 * steps * i // (4 * EVEN_STRETCHES) for i in range(EVEN_STRETCHES)}
    to_come = [steps / 4 * TAIL_RATIO**i for i in range(steps.bit_length() + 1)]
    return even | {steps - int(count) for count in to_come}


def _geometric_sum(logs: Floats, terms: Floats | int) -> Floats:
    """1 + q + ... + q^(terms - 1), for q = exp(logs)."""
    return expm1(terms * logs) / expm1(logs)


def _modes(alphas: Floats, lam: Floats, momentum: float) -> tuple[NDArray, NDArray]:
    """The gaps [stretch, component, mode], and basis [stretch, component, state, mode].

    The state is the error and, with momentum, the velocity. Each mode is scaled so
    that its error is 1.
    """
    alphas = alphas[:, None, None]
    shrink = alphas * lam[:, None]
    if not momentum:
        # Real numbers are quicker, and will do unless a step overshoots.
        gaps = shrink if shrink.max() < 1 else shrink * NUDGE
        return gaps, np.ones_like(gaps)[..., None]
    # The two gaps are the roots of gap^2 - width gap + shrink = 0. The small one is
    # found from their product, since the usual formula would cancel.
    width = 1 - momentum + shrink
    large = (width + np.sqrt(width**2 * NUDGE - 4 * shrink)) / 2
    gaps = np.concatenate([shrink / large, large], axis=2)
    velocities = gaps / (1 - gaps) / alphas
    return gaps, np.stack([np.ones_like(gaps), velocities], axis=2)


class Weights(NamedTuple):
    """The weights of one stretch's steps in the result. Each is [stop, component]."""

    total: Floats
    squares: Floats  # the sum of their squares
    products: Floats  # the sum over ordered pairs of different steps in one epoch
    start: Floats  # of the error at the start of the run; 0 but in the first stretch


class Stretches:
    """The modes of every stretch of a run.

    Attributes:
        cuts: The step counts at which stretches meet.
        lengths: [stretch] The steps in each.
        gaps: [stretch, component, mode] The fraction of a mode that a step removes.
        spent: [stretch, component, mode] The fraction that the whole stretch removes.
        pushes: [stretch, component, mode] What a unit pull adds to a mode.
        entering: [stretch, component, mode, earlier mode] Turns the previous
            stretch's modes into this one's. For the first stretch it takes the state.
    """

    def __init__(
        self, cuts: list[int], alphas: Floats, lam: Floats, momentum: float
    ) -> None:
        self.cuts = cuts
        self.lengths = np.array([float(end - start) for start, end in pairwise(cuts)])
        self.gaps, basis = _modes(alphas, lam, momentum)
        self._logs = log1p(-self.gaps)
        self.spent = -expm1(self.lengths[:, None, None] * self._logs)
        from_state = np.linalg.inv(basis)
        # A unit pull adds alpha to the error, and takes 1 from the velocity.
        self.pushes = alphas[:, None, None] * from_state[..., 0]
        if momentum:
            self.pushes -= from_state[..., 1]
        self.entering = np.concatenate([from_state[:1], from_state[1:] @ basis[:-1]])

    def weight_so_far(self, epoch: int) -> Floats:
        """[stretch, component] The total weight of an epoch's earlier steps.

        At step t of an epoch it is ``push (1 - (1 - gap)^t) / gap``. This is the mean
        of that over the epoch.
        """
        mean_power = _geometric_sum(self._logs, epoch) / epoch
        return (self.pushes * (1 - mean_power) / self.gaps).real.sum(axis=2)

    def weights(
        self, stops: list[int], epoch: int, average: bool
    ) -> Iterator[tuple[int, Weights]]:
        """Each stretch's number and `Weights`, from the last stretch back to the first.

        The result at a stop is the iterate there or, with `average`, the mean of the
        iterates from ``stop // 2 + 1`` to the stop. Then ``stop // 2`` must be a cut.
        """
        power_sums, square_sums, product_sums = self._sums_of_powers(epoch)
        ends = np.array([self.cuts.index(stop) for stop in stops])
        halves = np.array([bisect_left(self.cuts, stop // 2) for stop in stops])
        per_iterate = np.array([1 / (stop - stop // 2) for stop in stops])
        # [stop, component, mode] The effect on the result of a unit mode at the end of
        # the stretch in hand: on the last iterate, or on the average's later iterates.
        # It is zero until we have come back to that stop.
        effect = np.zeros((len(stops), *self.gaps.shape[1:]), self.gaps.dtype)
        for s in reversed(range(len(self.lengths))):
            # [stop] The weight in the average of each iterate of this stretch.
            if average:
                counted = np.where((halves <= s) & (s < ends), per_iterate, 0)
            else:
                counted = np.zeros(len(stops))
                effect[ends == s + 1] = 1
            # A pull n steps before the end of the stretch has the weight
            # push (fading (1 - gap)^n + steady), summed over the modes. The steady
            # part is what it would add to an average that went on for ever.
            steady = counted[:, None, None] / self.gaps[s]
            fading = effect - steady * (1 - self.gaps[s])
            constant = np.sum(steady * self.pushes[s], axis=2, keepdims=True)
            # [stop, component, mode] The coefficient of each power, and then of 1.
            terms = np.concatenate([fading * self.pushes[s], constant], axis=2)
            at_start = effect - fading * self.spent[s]
            effect = np.einsum("kla,lab->klb", at_start, self.entering[s])
            total = np.sum(terms * power_sums[s], axis=2).real
            squares = np.einsum("kla,lab,klb->kl", terms, square_sums[s], terms).real
            products = np.einsum("kla,lab,klb->kl", terms, product_sums[s], terms).real
            # Before the first stretch, `effect` is that of the error and the velocity.
            start = effect[..., 0].real if s == 0 else np.zeros(total.shape)
            yield s, Weights(total, squares, products, start)

    def _sums_of_powers(self, epoch: int) -> tuple[Floats, Floats, Floats]:
        """Sums over each stretch of the powers q^n, where q = 1 - gap.

        A last mode is added with q = 1, for the steady weight of an average. Returns
        the sums of q^n [stretch, component, mode]; those of q^n p^n for two modes q and
        p [stretch, component, mode, mode]; and likewise those of q^n p^m, over the
        steps n != m of one epoch.
        """
        padding = [(0, 0), (0, 0), (0, 1)]
        logs = np.pad(self._logs, padding, constant_values=NEVER_SHRINKS)
        pair_logs = logs[..., None] + logs[..., None, :]
        lengths = self.lengths[:, None, None]
        squares = _geometric_sum(pair_logs, lengths[..., None])
        # A block is an epoch, or the stretch if that is shorter. Over all n and m in a
        # block the sum is a product of two sums, and from block to block it shrinks.
        block = np.minimum(lengths, epoch)
        in_block = _geometric_sum(logs, block)
        blocks = (lengths / block)[..., None]
        over_blocks = _geometric_sum(block[..., None] * pair_logs, blocks)
        all_pairs = over_blocks * in_block[..., None] * in_block[..., None, :]
        return _geometric_sum(logs, lengths), squares, all_pairs - squares
