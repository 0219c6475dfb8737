"""A least-squares problem, and its error along the right singular vectors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from helpers._inputs import (
    Floats,
    labels,
    matrix,
    real_array,
    require_same_labels,
    vector,
)
from helpers.least_squares._factor import factor, require_room

SINGULAR_VALUE_LIMIT = 1e150  # and its reciprocal: their squares fit in float64
ORTHONORMAL_ATOL = 1e-10  # far above float64's rounding, and far below float32's


@dataclass(frozen=True, init=False, eq=False, repr=False)
class LeastSquares:
    """The problem of minimizing ``F(x) = |Ax - b|^2 / 2``, for any shape and rank.

    Columns count as dependent if they are so to within the rounding of their entries,
    whatever their units. Columns so nearly dependent that rounding could spoil the
    solution are refused. Neither a problem nor its arrays can be changed.

    Args:
        A: A matrix or a table, with a row for each example.
        b: A target for each row.

    Attributes:
        A, b: Copies of the data, in float64.
        columns: A DataFrame's headings, or else numbers.
        rank: The number of components. The spectrum and V cover the row space only.
        solution: The minimizer of least norm.
        residual: ``b - A @ solution``.
        squared_row_norms: One for each row.
        L: The largest of those.
        singular_values: In descending order.
        eigenvalues: Those of the Hessian, which are their squares.
        V: The right singular vectors, one a column.

    >>> LeastSquares([[2, 0], [0, 1], [0, 0]], [2, 3, 1]).solution
    array([1., 3.])
    """

    A: Floats
    b: Floats
    columns: tuple | range
    rank: int
    solution: Floats
    residual: Floats
    squared_row_norms: Floats
    L: float
    singular_values: Floats
    eigenvalues: Floats
    V: Floats

    def __init__(self, A: ArrayLike, b: ArrayLike) -> None:
        require_same_labels("A and b", labels(A, 0), labels(b, 0))
        headings = tuple(labels(A, 1))
        types = getattr(A, "dtypes", [getattr(A, "dtype", float)])
        A = matrix("A", A)
        b = vector("b", b, len(A))
        columns = headings if headings else range(A.shape[1])
        solution, s, V = factor(A, b, types, columns)
        self._store(A.copy(), b, columns, solution, s, V)

    @classmethod
    def from_svd(cls, U: ArrayLike, s: ArrayLike, V: ArrayLike, b: ArrayLike) -> Self:
        """Make a problem from known factors, without factoring anything.

        Args:
            U: M x N, with orthonormal columns.
            s: N positive singular values, in any order.
            V: N x N and orthogonal.
            b: A target for each row.

        Returns:
            The problem with ``A = U @ diag(s) @ V.T``.
        """
        require_same_labels("U and b", labels(U, 0), labels(b, 0))
        U = matrix("U", U)
        V = matrix("V", V, square=True)
        s = vector("s", s, len(V))
        b = vector("b", b, len(U))
        if s.min() <= 0:
            raise ValueError(
                f"s must be positive: it gives rank {np.sum(s > 0)} of {len(s)}"
            )
        _require_orthonormal("U", U, len(s))
        _require_orthonormal("V", V, len(s))
        A = U @ (V * s).T
        solution = V @ (U.T @ b / s)
        order = np.argsort(-s, kind="stable")
        problem = cls.__new__(cls)
        problem._store(A, b, range(len(s)), solution, s[order], V[:, order])
        return problem

    def _store(
        self, A: Floats, b: Floats, columns: Any, solution: Floats, s: Floats, V: Floats
    ) -> None:
        if not 1 / SINGULAR_VALUE_LIMIT < s[-1] <= s[0] < SINGULAR_VALUE_LIMIT:
            raise ValueError(
                "A has singular values whose squares leave float64: rescale it"
            )
        squared_row_norms = np.einsum("ij,ij->i", A, A)
        attributes = {
            "A": A,
            "b": b.copy(),
            "columns": columns,
            "rank": len(s),
            "solution": solution,
            "residual": b - A @ solution,
            "squared_row_norms": squared_row_norms,
            "L": float(squared_row_norms.max()),
            "singular_values": s,
            "eigenvalues": s**2,
            "V": V,
        }
        self.__setstate__(attributes)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """Fill in a problem or a copy. An edit to one array would spoil the rest."""
        vars(self).update(attributes)
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @cached_property
    def rotated_rows(self) -> Floats:
        """The rows of A in the basis of singular vectors, ``A @ V``."""
        rows = self.A @ self.V
        rows.flags.writeable = False
        return rows

    @property
    def rescaled(self) -> tuple[Floats, Floats, Floats, float]:
        """Rotated rows, residual and eigenvalues with lambda_1 = 1; then lambda_1."""
        require_room(self.A)
        unit = self.singular_values[0]
        top = float(self.eigenvalues[0])
        rows = self.rotated_rows / unit
        return rows, self.residual / unit, self.eigenvalues / top, top

    def start(self, x0: ArrayLike) -> Floats:
        """x0 as a plain vector, checked against the columns of A."""
        self._require_column_order(labels(x0, 0))
        return vector("x0", x0, len(self.V))

    def components(self, x: ArrayLike) -> Floats:
        """The error along the right singular vectors.

        Args:
            x: A point, or an array whose last axis holds points.

        Returns:
            An array whose last axis holds the components of ``x - solution``.
        """
        self._require_column_order(labels(x, -1))
        points = np.asarray(x)
        if points.dtype != np.float64:  # a diverged run may hold inf or nan
            points = real_array("x", x)
        if points.shape[-1:] != self.solution.shape:
            raise ValueError(
                f"x must have {len(self.V)} entries a row, not shape {points.shape}"
            )
        with np.errstate(over="ignore", invalid="ignore"):
            return np.tensordot(points - self.solution, self.V, axes=1)

    def point(self, components: ArrayLike) -> Floats:
        """The inverse of `components`.

        Args:
            components: An error along each right singular vector.

        Returns:
            The x in the row space that has this error.
        """
        return self.solution + self.V @ vector("components", components, self.rank)

    def _require_column_order(self, given: list[Any]) -> None:
        if given and set(given) & set(self.columns):
            require_same_labels("x and the columns of A", given, list(self.columns))


def _require_orthonormal(name: str, Q: Floats, columns: int) -> None:
    """Try Q^T Q on one random vector, which is cheaper than forming it."""
    probe = np.random.default_rng(0).standard_normal(Q.shape[1])
    error = np.abs(Q.T @ (Q @ probe) - probe).max()
    if Q.shape[1] != columns or not error <= ORTHONORMAL_ATOL:
        raise ValueError(f"{name} must have {columns} orthonormal columns, in float64")
