"""A least-squares problem, and its error along the right singular vectors."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.linalg import norm
from numpy.typing import ArrayLike
from scipy.linalg import qr
from scipy.linalg.lapack import dgejsv

from helpers.inputs import Floats, matrix, real_array, vector

EPS = np.finfo(float).eps
MAX_FACTOR_WORK = 10**12  # M N^2


class LeastSquares:
    """The problem of minimizing ``F(x) = |Ax - b|^2 / 2``, for A with independent columns.

    A and b are copied. A problem is refused if its columns are dependent, or so nearly
    dependent that the solution might have fewer than four correct digits. Columns of very
    different scales are fine.

    Attributes:
        A: the M x N matrix.
        b: the right-hand side.
        solution: the minimizer.
        residual: ``b - A @ solution``.
        squared_row_norms: of the rows of A; the largest is L.
        singular_values: of A, descending.
        eigenvalues: of the Hessian; the squares of the singular values.
        V: the right singular vectors, one a column.

    >>> problem = LeastSquares([[2, 0], [0, 1], [0, 0]], [2, 3, 1])
    >>> problem.solution, problem.singular_values
    (array([1., 3.]), array([2., 1.]))
    >>> problem.components([0, 0])
    array([-1., -3.])
    """

    def __init__(self, A: ArrayLike, b: ArrayLike) -> None:
        A = matrix("A", A)
        M, N = A.shape
        b = vector("b", b, M)
        if M < N:
            raise ValueError(f"A has fewer rows than columns ({M} x {N}): no unique solution")
        if M * N**2 > MAX_FACTOR_WORK:
            raise ValueError(f"A is too large to factor: M N^2 is over {MAX_FACTOR_WORK:.0e}")
        # Powers of two equalize the columns without rounding them.
        scales = np.ldexp(1.0, np.frexp(np.abs(A).max(axis=0))[1])
        _, triangle = qr(np.column_stack([A / scales, b]), mode="raw", overwrite_a=True)
        solution = _solve_triangle(triangle, M, N) / scales
        self._store(A.copy(), b, solution, *_right_svd(triangle[:N, :N] * scales))

    @classmethod
    def from_svd(cls, U: ArrayLike, s: ArrayLike, V: ArrayLike, b: ArrayLike) -> Self:
        """The problem with ``A = U @ diag(s) @ V.T``, built without factoring anything."""
        U, V = matrix("U", U), matrix("V", V)
        M, N = U.shape
        s, b = vector("s", s, N), vector("b", b, M)
        if M < N:
            raise ValueError(f"U has fewer rows than columns ({M} x {N})")
        if V.shape != (N, N):
            raise ValueError(f"V must have shape {(N, N)}, but has shape {V.shape}")
        if s.min() <= 0:
            raise ValueError(f"s must be positive: it gives rank {np.sum(s > 0)} of {N}")
        probe = np.random.default_rng(0).standard_normal(N)  # O(MN), where U^T U costs O(MN^2)
        for name, Q in (("U", U), ("V", V)):
            if norm(Q.T @ (Q @ probe) - probe) > 1e-10 * norm(probe):
                raise ValueError(f"the columns of {name} are not orthonormal in double precision")
        problem = cls.__new__(cls)
        order = np.argsort(-s, kind="stable")
        problem._store(U @ (V * s).T, b, V @ (U.T @ b / s), s[order], V[:, order])
        return problem

    def _store(self, A: Floats, b: Floats, solution: Floats, s: Floats, V: Floats) -> None:
        if not 1e-150 < s[-1] <= s[0] < 1e150:
            raise ValueError("A has singular values whose squares leave float64: rescale it")
        self.A, self.b, self.solution, self.V = A, b.copy(), solution, V
        self.singular_values, self.eigenvalues = s, s**2
        self.residual = b - A @ solution
        self.squared_row_norms = np.einsum("ij,ij->i", A, A)
        for array in vars(self).values():
            array.flags.writeable = False  # an edit to one would leave the others stale

    @cached_property
    def rotated_rows(self) -> Floats:
        """The rows of A in the basis of singular vectors, ``A @ V``."""
        rows = self.A @ self.V
        rows.flags.writeable = False
        return rows

    def components(self, x: ArrayLike) -> Floats:
        """The error of x, or of each row of x, along the right singular vectors."""
        points = np.asarray(x)
        if points.dtype != np.float64:  # a diverged run may hold inf or nan
            points = real_array("x", x)
        if points.shape[-1:] != self.solution.shape:
            raise ValueError(f"x must have {len(self.V)} entries a row, not shape {points.shape}")
        with np.errstate(over="ignore", invalid="ignore"):
            return (points - self.solution) @ self.V

    def point(self, components: ArrayLike) -> Floats:
        """The x whose error has these components: the inverse of `components`."""
        return self.solution + self.V @ vector("components", components, len(self.V))


def _solve_triangle(triangle: Floats, M: int, N: int) -> Floats:
    """The minimizer, from the triangular factor of [A b], unless rounding could ruin it."""
    R, projected = triangle[:N, :N], triangle[:N, N]
    s = np.linalg.svdvals(R)
    rank = np.sum(s > M * EPS * s[0])
    if rank < N:
        raise ValueError(f"the columns of A are linearly dependent: rank {rank} of {N}")
    x = np.linalg.solve(R, projected)
    # First-order perturbation theory: the residual brings in the square of the condition number.
    kappa, size = s[0] / s[-1], s[0] * norm(x) + norm(triangle[:, N])
    if EPS * kappa * (size + kappa * norm(triangle[N:, N])) > 1e-4 * size:
        raise ValueError(
            f"the columns of A are nearly dependent (condition number {kappa:.1e} after "
            "scaling): the solution cannot be trusted to four digits"
        )
    return x


def _right_svd(R: Floats) -> tuple[Floats, Floats]:
    """Singular values, and right singular vectors whose largest entries are positive."""
    _, s, Vt = np.linalg.svd(R)
    V = Vt.T
    if s[-1] < 1e-6 * s[0]:
        # The usual SVD errs by EPS * s[0]. Jacobi's is slower, but blind to the columns' scales.
        s, _, V, work, _, _ = dgejsv(R, joba=0, jobr=0, jobp=0)
        s = s * (work[0] / work[1])
    return s, V * np.sign(V[np.abs(V).argmax(axis=0), np.arange(len(V))])
