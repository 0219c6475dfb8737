"""Step sizes, orderings and checkpoints, each a plain array."""

import numpy as np

from helpers.inputs import Floats, Indices, count, number

ORDERINGS = ("replacement", "reshuffle", "shuffle-once", "cyclic")


def step_sizes(steps: int, scale: float, offset: float = 1, power: float = 0) -> Floats:
    """The step sizes ``scale / (offset + k)**power`` for k = 0, ..., steps - 1.

    >>> step_sizes(3, 0.5)
    array([0.5, 0.5, 0.5])
    >>> step_sizes(3, 6, offset=1, power=1)
    array([6., 3., 2.])
    """
    offset, power = number("offset", offset), number("power", power)
    if offset == 0 and power > 0:
        raise ValueError("offset must be positive when the steps decay, or the first is infinite")
    return number("scale", scale) / (offset + np.arange(count("steps", steps))) ** power


def visit_order(
    ordering: str, n: int, steps: int, rng: np.random.Generator | int | None = None
) -> Indices:
    """Which of n examples each step visits. An epoch is n steps.

    ``"replacement"`` draws every step independently, ``"reshuffle"`` permutes afresh each epoch,
    ``"shuffle-once"`` repeats one random permutation, and ``"cyclic"`` repeats 0, ..., n - 1.
    `rng` is a generator or a seed.

    >>> visit_order("cyclic", 3, 7)
    array([0, 1, 2, 0, 1, 2, 0])
    """
    if ordering not in ORDERINGS:
        raise ValueError(f"unknown ordering {ordering!r}; choose from {', '.join(ORDERINGS)}")
    n, steps, rng = count("n", n, 1), count("steps", steps), np.random.default_rng(rng)
    if ordering == "replacement":
        return rng.integers(n, size=steps)
    first = rng.permutation(n) if ordering == "shuffle-once" else np.arange(n)
    epochs = np.tile(first, (-(-steps // n), 1))
    if ordering == "reshuffle":
        rng.permuted(epochs, axis=1, out=epochs)
    return epochs.ravel()[:steps]


def log_steps(steps: int, points: int = 60) -> Indices:
    """At most `points` step counts from 1 to `steps`, evenly spaced on a logarithmic axis.

    >>> log_steps(1000, 4)
    array([   1,   10,  100, 1000])
    """
    spaced = np.geomspace(count("steps", steps, 1), 1, count("points", points, 1))
    return np.unique(spaced.round().astype(np.int64))
