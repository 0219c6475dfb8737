"""What makes Part I's methods fast, and blind to units."""

import numpy as np

from helpers._inputs import Floats, Indices


def balance(X: Floats) -> Indices:
    """Exponents of two, a row's plus a column's, that even out the sums of |X| (Sinkhorn)."""
    logs, columns = np.log2(np.abs(X)), np.zeros(len(X))
    for _ in range(1000):  # a full matrix needs a few rounds; zeros slow them
        rows = -np.logaddexp2.reduce(logs + columns, axis=1, keepdims=True)
        columns -= (change := np.logaddexp2.reduce(logs + rows + columns, axis=0))
        if not np.abs(change).max() > 0.1:  # nan for a row or column of zeros
            break
    return (np.rint(rows) + np.rint(columns)).astype(np.int64)


def block_increment(X: Floats, W: Floats, block: Indices) -> Floats:
    """What steps on these columns add to W. Step j adds ``outer(R[j], T[j] @ W)``."""
    R, T = np.zeros((2, len(block), len(W)))
    for j, z in enumerate(X[:, block].T @ W.T):
        z += T[:j] @ z @ R[:j]  # the effect of the block's earlier steps
        T[j] = z + R[:j] @ z @ T[:j]
        R[j] = (np.arange(len(W)) == block[j]) - z
    return R.T @ (T @ W)
