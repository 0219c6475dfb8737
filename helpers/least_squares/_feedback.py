"""The loop from the error's second moment S, to the rows' misfits, to the noise, to S.

This is the loop of predicting.ipynb (thm-threshold), with the batch and the momentum of
batches.ipynb. At a fixed ``step = alpha * lambda_1``, S settles where

    (friction / step + curvature) * S = noise(r**2 + misfits(S)),

entry by entry. The threshold is the least step at which some S can settle with r = 0,
on its own noise alone. That makes 1 / step the top eigenvalue of a symmetric map of
matrices, which LOBPCG finds without forming the map.

S and everything like it is [component, component], in the units of `problem.rescaled`.
"""

from warnings import catch_warnings

import numpy as np
from scipy.sparse.linalg import lobpcg

from helpers._inputs import Floats, require_at_most
from helpers._stepping import progress
from helpers.least_squares.problem import LeastSquares

TOTAL_WORK = 12e12  # multiplications: about ten minutes
TRIP_WORK = TOTAL_WORK / 60  # so that there is time for the trips that are usual
MOST_ITERATIONS = 2000
# The eigenvector's relative residual. The eigenvalue's error is at most that, and about
# its square unless many rows nearly tie. Then the vector is slow, and we accept less.
WANTED_RESIDUAL = 1e-7
ACCEPTED_RESIDUAL = 1e-5
PADDING = 4  # with under five unknowns, lobpcg turns to a less accurate method


class Feedback:
    """The loop of one problem, for one batch size and momentum."""

    def __init__(self, problem: LeastSquares, batch: int, momentum: float) -> None:
        self.M = len(problem.A)
        self._work = self.M * (problem.rank + 8) ** 2  # of one trip round the loop
        require_at_most("M (N + 8)^2", self._work, TRIP_WORK)
        self._spent = 0
        self.bar = progress("feedback", unit="trip")
        self.rows, self.residual, self.lam, _ = problem.rescaled
        lam = self.lam
        self.friction = batch * (1 - momentum) * np.add.outer(lam, lam)
        swing = batch * momentum / (1 - momentum**2)
        averaged = batch * (1 - momentum) / (1 + momentum)
        self.curvature = swing * np.subtract.outer(lam, lam) ** 2
        self.curvature += (1 - averaged) * np.outer(lam, lam)

    def misfits(self, S: Floats) -> Floats:
        """[row] What an error of second moment S adds to each mean square misfit."""
        return np.vecdot(self.rows @ S, self.rows)

    def noise(self, squares: Floats) -> Floats:
        """The second moment of one row's pull, given each row's mean square misfit."""
        self._spent += self._work
        require_at_most(
            "the work without converging", self._spent, TOTAL_WORK, "; use fewer rows"
        )
        self.bar.update()
        return self.M * (self.rows.T @ (squares.reshape(-1, 1) * self.rows))

    def critical(self) -> tuple[float, Floats]:
        """The least step at which some S settles on its own noise, and its misfits."""
        N = len(self.lam)
        scale = self.friction**-0.5  # S = scale * v makes the map symmetric

        def unpack(v: Floats) -> Floats:
            return scale * v[: N**2].reshape(N, N)

        def balance(v: Floats) -> Floats:
            """It gives v / step if S settles at that step."""
            S = unpack(v)
            return _column(scale * (self.noise(self.misfits(S)) - self.curvature * S))

        start = _column(np.eye(N))
        # A guess at the eigenvalue. The 1/2 keeps the preconditioner positive, since
        # curvature / friction is never below -1/2.
        size = np.linalg.norm(balance(start)) / N**0.5 + 0.5
        diagonal = size + _column(self.curvature / self.friction)
        with self.bar, catch_warnings(action="ignore"):  # we judge the residual below
            (top,), v, residuals = lobpcg(
                balance,
                start,
                M=lambda v: v / diagonal,
                tol=WANTED_RESIDUAL * size,
                maxiter=MOST_ITERATIONS,
                retResidualNormsHistory=True,
            )
        if not residuals[-1] <= ACCEPTED_RESIDUAL * size:
            raise ValueError(
                "no convergence: the threshold's eigenvalue is still uncertain by "
                f"{float(residuals[-1] / abs(top)):.0e} of itself"
            )
        return 1 / top, self.misfits(unpack(v))


def _column(S: Floats) -> Floats:
    return np.append(S, np.zeros(PADDING))[:, None]
