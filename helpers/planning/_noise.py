"""The size of the noise along a run, a stretch at a time.

The noise of a step depends on the rows' misfits, the misfits on the error's second
moment, and that on the noise of earlier steps (moments.ipynb, thm-exact-moments). This
module follows that recursion through the stretches of `_stretches.py`, as if the rows
were drawn with replacement. A row's *misfit* is ``b_i - a_i . x``, its *pull* is the
move that this asks for, and the *noise* is the pull's variance. *Modes* and *gaps* are
those of `_stretches.py`. Two approximations make it quick.

1. Within a stretch the noise is held at its mean. The covariance then moves
   geometrically towards a floor, so its own mean is ``inherited + response * noise``.
   The noise in turn is linear in the covariance, and one linear solve finds both.
2. The M mean square misfits are held as a combination of a few *patterns*, which are
   orthonormal vectors of length M. So that solve has an unknown for each pattern, and
   no stretch reads the rows.

A matrix over two components is flattened where it meets the patterns, and that axis is
called *pair*. Such a matrix for every two modes is [mode, mode, component, component].
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import norm, orth
from scipy.linalg.lapack import dposv

from helpers._inputs import Floats
from helpers.least_squares._feedback import Feedback
from helpers.planning._stretches import Stretches

# Each pattern costs a pass over the rows. tests/test_patterns.py holds the model to the
# exact moments, on tables that fail without any one kind of pattern.
SNAPSHOTS = 5  # of the misfits on the way from the start to the solution
FED_PATTERNS = 9  # made by sending an earlier pattern round the feedback loop
FEED_LAG = 5  # each is fed by the pattern this many places back
EARLIEST_SNAPSHOT = 0.1  # in units of 1 / lambda_1, so that it is nearly the start


class StretchNoise(NamedTuple):
    """The variance of one row's pull during a stretch. Each is [component]."""

    whole: Floats
    frozen: Floats  # the part that would be there if the iterate stayed at its mean


def _patterns(loop: Feedback, residual: Floats, start: Floats) -> Floats:
    """[pattern, row] An orthonormal basis for the squared misfits that a run meets."""
    times = np.geomspace(EARLIEST_SNAPSHOT, 1 / loop.lam[-1], SNAPSHOTS)
    errors = start * np.exp(-np.outer(times, loop.lam))
    seeds = list((errors @ loop.rows.T) ** 2)
    seeds.append(np.ones_like(residual))
    seeds.append(residual**2)
    for _ in range(FED_PATTERNS):
        # Up to a factor, the covariance at which these misfits hold a short step.
        floor = loop.noise(seeds[-FEED_LAG]) / loop.friction
        seeds.append(loop.misfits(floor))
    units = [seed / norm(seed) for seed in seeds if seed.any()]
    return orth(np.transpose(units)).T


def _products(values: Floats) -> Floats:
    """[mode, mode, component, component] from values [component, mode]."""
    return values.T[:, None, :, None] * values.T[None, :, None, :]


def _joint(gaps: Floats) -> Floats:
    """[mode, mode, component, component] 1 - (1 - g)(1 - h), without cancellation."""
    first = gaps.T[:, None, :, None]
    second = gaps.T[None, :, None, :]
    return first + (1 - first) * second


def _over_modes(matrices: Floats) -> Floats:
    """[pair] An error is the sum of its modes, so its moments are sums of theirs."""
    return matrices.real.sum(axis=(0, 1)).ravel()


class Noise:
    """Follows the noise of runs from one start, on one problem.

    Args:
        loop: The problem's feedback loop, for plain SGD.
        residual: [row] The residual at the solution, scaled to norm 1.
        start: [component] The error at the start, in the units of the loop's rows
            and of that residual.
    """

    def __init__(self, loop: Feedback, residual: Floats, start: Floats) -> None:
        patterns = _patterns(loop, residual, start)
        self.M = len(residual)
        self.start = start
        # [pattern, pair] The sum of pattern[i] a_i a_i^T. It turns a second moment into
        # misfits, and its transpose, times M, turns misfits into noise.
        self.to_misfits = np.array([loop.noise(p).ravel() / self.M for p in patterns])
        # A squared misfit is r^2 - 2 r (a . e) + (a . e)^2. `at_solution` gives the
        # first term, `cross` the second, and `to_misfits` the third.
        self.at_solution = patterns @ residual**2  # [pattern]
        self.cross = (patterns * residual) @ loop.rows  # [pattern, component]
        # [pair] Times the second moment, this is the square of the mean pull.
        self.lam_lam = np.outer(loop.lam, loop.lam).ravel()

    def along(self, run: Stretches, batch: float) -> Iterator[StretchNoise]:
        """The noise in each stretch, from the first.

        It is that of one row. A step adds it to the covariance divided by `batch`,
        which is the number of independent rows that the step is worth.
        """
        _, N, modes = run.gaps.shape
        diagonal = slice(None, None, N + 1)  # of a flattened matrix
        # The state at the start has no velocity and no spread.
        mean: Floats = np.zeros((N, modes))
        mean[:, 0] = self.start
        covariance: Floats = np.zeros((modes, modes, N, N))
        for s, length in enumerate(run.lengths):
            mean, covariance = _in_new_modes(run.entering[s], mean, covariance)

            # What the stretch does to the product of two modes.
            lifetime = 1 / _joint(run.gaps[s])  # in steps
            gone_by_end = _joint(run.spent[s])
            mean_left = gone_by_end * lifetime / length
            floor = _products(run.pushes[s]) * lifetime / batch  # for unit noise

            # Means over the stretch.
            error = (mean * run.spent[s] / run.gaps[s]).real.sum(axis=1) / length
            frozen = self._frozen(error, _over_modes(mean_left * _products(mean)))
            noise = self._with_feedback(
                frozen,
                inherited=_over_modes(mean_left * covariance),
                response=_over_modes((1 - mean_left) * floor),
            )
            yield StretchNoise(noise[diagonal].copy(), frozen[diagonal].copy())

            # On to the end of the stretch.
            covariance += gone_by_end * (floor * noise.reshape(N, N) - covariance)
            mean = mean * (1 - run.spent[s])

    def _frozen(self, error: Floats, square: Floats) -> Floats:
        """[pair] The noise at the mean iterate, from its error e and from e e^T."""
        misfits = self.at_solution - 2 * self.cross @ error + self.to_misfits @ square
        return self.M * misfits @ self.to_misfits - self.lam_lam * square

    def _with_feedback(
        self, frozen: Floats, inherited: Floats, response: Floats
    ) -> Floats:
        """[pair] The whole noise, or nan if it has no finite size. It solves

        covariance = inherited + response * noise
        added = to_misfits @ covariance  (what the scatter adds to the misfits)
        noise = frozen + M * added @ to_misfits - lam_lam * covariance
        """
        # Without the noise and the covariance, added = known + round_trip @ added.
        # The damping comes from the term that takes off the square of the mean pull.
        damping = 1 / (1 + response * self.lam_lam)
        known = self.to_misfits @ (damping * (inherited + response * frozen))
        per_pair = self.M * damping * response
        round_trip = (self.to_misfits * per_pair) @ self.to_misfits.T
        # Cholesky's method fails exactly when the round trip's top eigenvalue, its
        # gain, is 1 or more.
        _, added, unstable = dposv(np.eye(len(known)) - round_trip, known)
        if unstable:
            return np.full_like(frozen, np.nan)
        fed_back = self.M * added @ self.to_misfits
        return damping * (frozen + fed_back - self.lam_lam * inherited)


def _in_new_modes(
    entering: Floats, mean: Floats, covariance: Floats
) -> tuple[Floats, Floats]:
    """The mean [component, mode] and the covariance, after a change of modes."""
    mean = np.einsum("lab,lb->la", entering, mean)
    covariance = np.einsum("lab,bclj->aclj", entering, covariance)
    covariance = np.einsum("jcd,adlj->aclj", entering, covariance)
    return mean, covariance
