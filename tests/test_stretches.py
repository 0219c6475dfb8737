"""The closed forms of `Stretches.weights` against a plain step-by-step loop."""

from itertools import pairwise, permutations

import numpy as np
import pytest

from helpers.planning._stretches import Stretches, Weights, cut

STEPS = 60
STOPS = [23, 60]  # the first, and both halves, fall inside an epoch of 4 steps
LAM = np.array([1.0, 0.3, 0.02])


def result(alphas, lam, momentum, average, stop, error=0.0, pulled=None):
    """[component] The result of a run from this error, with a unit pull at one step."""
    errors = np.zeros((stop + 1, len(lam)))
    errors[0] = error
    velocity = 0.0
    for k in range(stop):
        velocity = momentum * velocity + lam * errors[k] - (k == pulled)
        errors[k + 1] = errors[k] - alphas[k] * velocity
    return errors[stop // 2 + 1 :].mean(axis=0) if average else errors[stop]


def looped_weights(cuts, alphas, lam, momentum, average, epoch):
    """Each stretch's `Weights`, from the first."""
    by_step = np.repeat(alphas, np.diff(cuts))

    def results(**how):
        return np.array(
            [result(by_step, lam, momentum, average, stop, **how) for stop in STOPS]
        )

    for start, end in pairwise(cuts):
        w = {k: results(pulled=k) for k in range(start, end)}
        pairs = [(j, k) for j, k in permutations(w, 2) if j // epoch == k // epoch]
        yield Weights(
            total=sum(w.values()),
            squares=sum(weight**2 for weight in w.values()),
            products=sum((w[j] * w[k] for j, k in pairs), np.zeros_like(w[start])),
            start=results(error=1.0) if start == 0 else np.zeros_like(w[start]),
        )


def both_ways(momentum, average, epoch=4, alpha=0.4):
    """The run's `weights`, and the loop's."""
    # The schedule outlasts the stops, so that some stretches hold several epochs.
    halves = [stop // 2 for stop in STOPS]
    cuts = cut(4 * STEPS, STOPS + halves, epoch, splits=1)
    assert max(np.diff(cuts)) >= 2 * epoch
    alphas = alpha * np.linspace(1, 0.2, len(cuts) - 1)
    found = Stretches(cuts, alphas, LAM, momentum).weights(STOPS, epoch, average)
    return found, list(looped_weights(cuts, alphas, LAM, momentum, average, epoch))


def assert_close(found, expected, what):
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-10, err_msg=what)


@pytest.mark.parametrize("alpha", [0.4, 1.0, 1.5])  # short, exact, and too long
@pytest.mark.parametrize("epoch", [1, 4])
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("momentum", [0.0, 0.7])
def test_weights_match_a_loop(momentum, average, epoch, alpha):
    found, expected = both_ways(momentum, average, epoch, alpha)
    for s, weights in list(found):
        for field, value in weights._asdict().items():
            assert_close(value, getattr(expected[s], field), f"{field} of stretch {s}")
    assert s == 0


def test_two_modes_that_coincide_are_still_told_apart():
    """A step of (1 - sqrt(momentum))^2 is damped critically."""
    found, expected = both_ways(momentum=0.25, average=False, alpha=0.25)
    for s, weights in found:
        np.testing.assert_allclose(weights.squares, expected[s].squares, rtol=1e-3)


@pytest.mark.parametrize("steps", [7, 100, 12345])
@pytest.mark.parametrize("epoch", [1, 10, 441])
def test_a_stretch_is_whole_epochs_or_lies_within_one(steps, epoch):
    for start, end in pairwise(cut(steps, [steps // 3, steps], epoch, splits=4)):
        is_whole = start % epoch == end % epoch == 0
        assert is_whole or start // epoch == (end - 1) // epoch
