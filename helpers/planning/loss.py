"""Predict the mean excess loss of a run from x0 = 0 (weights.ipynb, what-plan-adds).

Each component's error is what is left of its start, plus a weighted sum of the steps'
pulls. `_stretches.py` finds the weights, and `_noise.py` the size of the pulls.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import norm

from helpers._inputs import Floats
from helpers.least_squares._feedback import Feedback
from helpers.least_squares.problem import LeastSquares
from helpers.planning._noise import Noise
from helpers.planning._stretches import Stretches, cut

# The step size over the first, given the fraction of the run that is still to come.
SCHEDULES: dict[str, Callable[..., Floats]] = {
    "constant": np.ones_like,
    "linear": np.asarray,
    "cosine": lambda to_come: np.sin(np.pi / 2 * to_come) ** 2,
}
SPLITS = [2**n for n in range(9)]  # with the last, a prediction takes about a second


@dataclass(frozen=True)
class Method:
    """All about a run but its step size and its length."""

    batch: int
    momentum: float
    average: bool
    ordering: str
    schedule: str


class LossModel:
    """Predicts the runs of one method on one problem.

    It works in units that make lambda_1 = 1 and |r| = 1, so that the excess loss of an
    error e is ``e**2 @ lam``.

    Attributes:
        epoch: The steps in a reshuffled epoch. With replacement it is 1.
        lam: [component] The eigenvalues, over the largest.
        top: The largest eigenvalue.
        start: [component] The error of x0 = 0.
    """

    def __init__(self, problem: LeastSquares, method: Method) -> None:
        loop = Feedback(problem, batch=1, momentum=0)
        size = norm(loop.residual)
        residual = loop.residual / size
        self.method = method
        self.lam = loop.lam
        self.top = float(problem.eigenvalues[0])
        self.start = problem.components(0 * problem.solution) / size
        self._noise = Noise(loop, residual, self.start)
        M, p = len(residual), method.batch
        if method.ordering == "reshuffle":
            # Two distinct rows' pulls have the correlation -1 / (M - 1). So they partly
            # cancel, across an epoch and within a batch. A full batch has no noise.
            self.epoch = M // p
            self._cancelling = 1 / (M - 1)
            self._batch = p * (M - 1) / (M - p) if p < M else 1e20
        else:
            self.epoch = 1
            self._cancelling = 0.0
            self._batch = p
        # [component, component] Turns the weight of an epoch's earlier steps into the
        # mean pull of the next step, which is the drift.
        pulls = residual[:, None] * loop.rows
        self._reaction = M * self._cancelling * (loop.rows**2).T @ pulls

    @np.errstate(all="ignore")
    def losses(self, alpha: float, steps: int, stops: list[int], splits: int) -> Floats:
        """The excess loss at each stop, or inf if the run is unstable.

        The schedule starts at `alpha` and ends after `steps`. More `splits` make the
        stretches shorter, and the answer more accurate.
        """
        run = self._stretches(alpha, steps, stops, splits)
        noises = list(self._noise.along(run, self._batch))
        mean_pulls = run.weight_so_far(self.epoch) @ self._reaction
        # Each is [stop, component]. `later` is the weighted frozen noise of the
        # stretches that follow in the same epoch.
        drift, variance, later = np.zeros((3, len(stops), len(self.lam)))
        for s, weights in run.weights(stops, self.epoch, self.method.average):
            noise = noises[s]
            drift += mean_pulls[s] * weights.total
            variance += noise.whole * weights.squares / self._batch
            same_epoch = noise.frozen * weights.products + 2 * weights.total * later
            variance -= self._cancelling * same_epoch
            later += noise.frozen * weights.total
            if run.cuts[s] % self.epoch == 0:
                later[:] = 0
        bias = weights.start * self.start + drift  # the first stretch came last
        losses = (bias**2 + variance) @ self.lam
        return np.where(np.isnan(losses), np.inf, losses)

    def _stretches(
        self, alpha: float, steps: int, stops: list[int], splits: int
    ) -> Stretches:
        """The run, with each stretch at the step size of its middle step."""
        if self.method.average:  # it begins halfway
            stops = [*stops, *(stop // 2 for stop in stops)]
        cuts = cut(steps, stops, self.epoch, splits)
        # In whole numbers, since a float cannot count the last steps of a long run.
        to_come = [(2 * steps - a - b + 1) / (2 * steps) for a, b in pairwise(cuts)]
        alphas = alpha * self.top * SCHEDULES[self.method.schedule](np.array(to_come))
        return Stretches(cuts, alphas, self.lam, self.method.momentum)

    @np.errstate(all="ignore")
    def resolve(
        self, alpha: float, steps: int, stops: list[int], rtol: float
    ) -> tuple[int, Floats]:
        """Double the splits until the losses change by under `rtol`.

        Returns the fewest splits that were good enough, and the finest losses.
        """
        # With momentum, swings can make two predictions agree by chance.
        in_a_row = 3 if self.method.momentum else 2
        found = []
        for place, splits in enumerate(SPLITS):
            finest = self.losses(alpha, steps, stops, splits)
            found.append(finest)
            first = place + 1 - in_a_row
            if first >= 0 and np.all(abs(found[first:] - finest) <= rtol * finest):
                return SPLITS[first], finest
        raise ValueError(
            "the prediction does not settle, because the loss falls through too many "
            "decades at a step near the threshold: use exact_moments or sample_runs"
        )
