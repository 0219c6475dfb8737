"""The symmetric M x M operator Q: how the mean square misfit of one row feeds that of another."""

from warnings import catch_warnings

import numpy as np
from scipy.sparse.linalg import LinearOperator, lobpcg
from tqdm import tqdm

from helpers._inputs import Floats, require_at_most
from helpers.least_squares.problem import LeastSquares


class Feedback:
    """Applies Q in O(MN) memory, and never forms it. Its `step` is alpha times lambda_1."""

    def __init__(self, problem: LeastSquares, batch: int, momentum: float, bar: tqdm) -> None:
        self.M, self.bar, self.spent = len(problem.A), bar, 0
        self.work = self.M * (problem.rank + 8) ** 2
        require_at_most("M (N + 8)^2", self.work, 2e11)  # which leaves time for 60 products
        self.rows, _, lam, _ = problem.rescaled
        self.friction = batch * (1 - momentum) * np.add.outer(lam, lam)
        self.curvature = batch * momentum / (1 - momentum**2) * np.subtract.outer(lam, lam) ** 2
        self.curvature += (1 - batch * (1 - momentum) / (1 + momentum)) * np.outer(lam, lam)

    def second_moment(self, step: float, squares: Floats) -> Floats:
        """The settled second moment of the error, if the rows had these mean square misfits."""
        self.spent += self.work
        require_at_most("the work without converging", self.spent, 12e12, "; use fewer rows")
        self.bar.update()
        noise = self.rows.T @ (squares.reshape(-1, 1) * self.rows)
        return step * self.M / (self.friction + step * self.curvature) * noise

    def misfits(self, step: float, squares: Floats) -> Floats:
        """Q times `squares`: the mean square misfits that they give rise to."""
        return np.vecdot(self.rows @ self.second_moment(step, squares), self.rows)

    def top(self, step: float) -> tuple[float, Floats]:
        """Q's top eigenvalue, the gain, and its eigenvector."""
        # That is a list of mean squares, so a positive start cannot miss it.
        Q = LinearOperator((self.M, self.M), lambda w: self.misfits(step, w), dtype=float)
        start = np.ones((self.M, 1))
        with catch_warnings(action="ignore"):  # in a cluster the value settles, if not the vector
            gain, w = lobpcg(Q, start, tol=1e-7 * np.mean(Q @ start), maxiter=2000)
        return float(gain[0]), w[:, 0]
