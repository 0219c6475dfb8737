import _thread
import io
import math
import signal
import threading
import tracemalloc

import kaczmarz as peer
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare
from sklearn.linear_model import SGDRegressor

from helpers import (
    ORDERINGS,
    LeastSquares,
    _stepping,
    kaczmarz,
    log_steps,
    random_problem,
    sample_runs,
    sgd,
    step_sizes,
    visit_order,
)

TINY = LeastSquares([[1], [2]], [1, 0])


@pytest.mark.parametrize("ordering", ORDERINGS)
def test_sgd_is_the_plain_loop(uneven, ordering):
    problem, x0 = uneven
    A, b, M = problem.A, problem.b, len(problem.A)
    alphas, rows = step_sizes(50, 0.01, 2, 0.6), visit_order(ordering, M, 50, 1)
    path = [x0.copy()]
    for alpha, i in zip(alphas, rows, strict=True):
        path.append(path[-1] + alpha * M * (b[i] - A[i] @ path[-1]) * A[i])
    assert_allclose(sgd(problem, x0, alphas, rows), path, atol=1e-13)
    assert_array_equal(x0, path[0])


def test_cyclic_sgd_is_scikit_learns(rng):
    problem, _ = random_problem(30, np.linspace(2, 0.1, 20), rng, residual=1)
    model = SGDRegressor(
        penalty=None,
        fit_intercept=False,
        learning_rate="constant",
        eta0=0.01 * 30,
        shuffle=False,
        tol=None,
        max_iter=7,
    ).fit(problem.A, problem.b)
    (x,) = sgd(
        problem,
        np.zeros(20),
        step_sizes(210, 0.01),
        visit_order("cyclic", 30, 210),
        [210],
    )
    assert_allclose(x, model.coef_, atol=1e-13)


def test_kaczmarz_is_the_packages(uneven):
    problem, x0 = uneven
    path = list(peer.Cyclic.iterates(problem.A, problem.b, x0=x0, maxiter=20, tol=None))
    rows = visit_order("cyclic", len(problem.A), 20)
    assert_allclose(kaczmarz(problem, x0, rows), path, atol=1e-12)


def test_a_zero_row_moves_nothing():
    problem = LeastSquares([[0], [2]], [5, 6])
    assert_array_equal(kaczmarz(problem, [1], [0, 1, 0]).ravel(), [1, 1, 3, 3])


@pytest.mark.parametrize("chunk_work", [0, 50, 150, 10**9])
@pytest.mark.parametrize("at", [[], [0], [20], [3, 3, 9], [17, 0, 4, 17], range(21)])
def test_checkpoints_and_chunks_change_only_the_rounding(at, chunk_work, monkeypatch):
    arguments = TINY, [3], step_sizes(20, 0.1), visit_order("replacement", 2, 20, 0)
    everything = sgd(*arguments)
    monkeypatch.setattr(_stepping, "CHUNK_WORK", chunk_work)
    assert_allclose(sgd(*arguments, at=at), everything[list(at)], rtol=1e-12)


def test_divergence_is_quiet():
    runs = sample_runs(TINY, [3], step_sizes(2000, 50), runs=2, rng=0, at=[1, 2000])
    assert np.isfinite(runs[:, 0]).all() and not np.isfinite(runs[:, 1]).any()


def test_memory_follows_the_checkpoints(rng):
    problem, x0 = random_problem(100, np.ones(100), rng)
    alphas, rows = step_sizes(10**5, 0.001), visit_order("cyclic", 100, 10**5)
    sgd(problem, x0, alphas, rows, at=[1])  # compiles
    tracemalloc.start()
    sgd(problem, x0, alphas, rows, at=[10**5])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < alphas.nbytes


def test_a_long_run_can_be_interrupted(monkeypatch, request):
    # A job in a shell's background ignores Ctrl-C.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    starts = []

    def advance(start, stops, out):
        starts.append(start)
        if start == 100:
            interrupter = threading.Thread(target=_thread.interrupt_main)
            interrupter.start()
            interrupter.join()

    monkeypatch.setattr(_stepping, "CHUNK_WORK", 99 * 20)
    with pytest.raises(KeyboardInterrupt):
        _stepping.march("test", advance, (), np.array([10**6]), width=1, work=0)
    assert max(starts) == 100


def test_a_result_too_large_is_refused(rng):
    problem, x0 = random_problem(300, np.ones(300), rng)
    with pytest.raises(ValueError, match="result is 300,000,300.*`at`"):
        sgd(problem, x0, step_sizes(10**6, 0.1), visit_order("cyclic", 300, 10**6))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rows": [0, 2]}, "rows has index 2, out of range 0 to 1"),
        ({"rows": [-1, 0]}, "out of range"),
        ({"rows": [0.5, 1]}, "integers"),
        ({"rows": [0]}, "for 2 alphas"),
        ({"x0": [1, 2]}, "x0 must be a vector of length 1"),
        ({"alphas": [0.1, np.nan]}, "NaN"),
        ({"alphas": [0.1, -1]}, "negative"),
        ({"alphas": 0.1}, "alphas must be a vector"),
        ({"at": [3]}, "at has index 3"),
    ],
)
def test_bad_runs_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        sgd(TINY, **{"x0": [0], "alphas": [0.1, 0.1], "rows": [0, 1]} | change)


def test_each_ordering_keeps_its_promise():
    epochs = {
        name: visit_order(name, 20, 205, 0)[:200].reshape(10, 20) for name in ORDERINGS
    }
    for name, distinct in [("reshuffle", 10), ("shuffle-once", 1), ("cyclic", 1)]:
        assert (np.sort(epochs[name]) == np.arange(20)).all()
        assert len(np.unique(epochs[name], axis=0)) == distinct
    assert (epochs["cyclic"] == np.arange(20)).all()
    assert (epochs["shuffle-once"] != np.arange(20)).any()
    assert (np.sort(epochs["replacement"]) != np.arange(20)).any()
    assert set(epochs["replacement"].flat) <= set(range(20))


@pytest.mark.parametrize("n", [2, 3, 4])
def test_every_pair_of_successive_shuffles_is_equally_likely(n):
    pairs = visit_order("reshuffle", n, 2 * n * 50_000, 0).reshape(-1, 2 * n)
    counts = np.unique(pairs @ n ** np.arange(2 * n), return_counts=True)[1]
    assert len(counts) == math.factorial(n) ** 2 and chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize("ordering", ["reshuffle", "shuffle-once"])
def test_every_row_is_equally_likely_in_every_place(ordering, rng):
    orders = np.array([visit_order(ordering, 30, 30, rng) for _ in range(3000)])
    counts = np.bincount((30 * orders + np.arange(30)).ravel(), minlength=900)
    assert chisquare(counts, ddof=58).pvalue > 1e-4


def test_a_long_shuffle_is_a_permutation_and_mixes():
    n = 10**6
    order = visit_order("reshuffle", n, n, 0)
    assert_array_equal(np.sort(order), np.arange(n))
    assert abs(np.corrcoef(order, np.arange(n))[0, 1]) < 4 / n**0.5


def test_bad_schedules_are_refused():
    with pytest.raises(
        ValueError, match="replacement.*reshuffle.*shuffle-once.*cyclic.*'random'"
    ):
        visit_order("random", 3, 3, 0)
    with pytest.raises(ValueError, match="offset"):
        step_sizes(3, 1, offset=0, power=1)
    with pytest.raises(ValueError, match="too large"):
        step_sizes(10**12, 1)


@pytest.mark.parametrize("chunk_work", [0, 10**9])
@pytest.mark.parametrize(("batch", "momentum"), [(1, 0), (1, 0.5), (3, 0), (4, 0.9)])
def test_batches_and_momentum_are_the_plain_loop(
    uneven, batch, momentum, chunk_work, monkeypatch
):
    monkeypatch.setattr(_stepping, "CHUNK_WORK", chunk_work)
    problem, x0 = uneven
    A, b, M, alphas = problem.A, problem.b, len(problem.A), step_sizes(20, 0.01, 2, 0.6)
    rows = visit_order("cyclic", M, 20 * batch).reshape(20, batch)
    path, v = [x0], 0
    for alpha, i in zip(alphas, rows, strict=True):
        v = momentum * v + M * (A[i] @ path[-1] - b[i]) @ A[i] / batch
        path.append(path[-1] - alpha * v)
    at, path = [0, 7, 20], np.array(path)
    assert_allclose(sgd(problem, x0, alphas, rows, at, momentum), path[at], atol=1e-13)
    runs = sample_runs(problem, x0, alphas, 3, 0, "cyclic", at, batch, momentum)
    assert_allclose(runs, [problem.components(path[at])] * 3, atol=1e-12)


@pytest.mark.parametrize("ordering", ORDERINGS)
@pytest.mark.parametrize("steps", [0, 11, 40_000])
def test_runs_made_together_are_those_made_one_by_one(uneven, ordering, steps, rng):
    problem, x0 = uneven
    alphas, M = step_sizes(steps, 0.001), len(problem.A)
    alone = [
        sgd(problem, x0, alphas, visit_order(ordering, M, steps, rng), [steps])
        for _ in "abc"
    ]
    together = sample_runs(problem, x0, alphas, 3, 0, ordering, [steps])
    assert_allclose(together, problem.components(alone), atol=1e-12)


def test_a_count_of_steps_needs_no_room():
    assert log_steps(10**9, 4).tolist() == [1, 10**3, 10**6, 10**9]


def test_step_sizes_by_hand():
    assert step_sizes(3, 0.5, offset=0).tolist() == [0.5, 0.5, 0.5]
    assert step_sizes(3, 6, offset=1, power=1).tolist() == [6, 3, 2]


@pytest.mark.parametrize("bad", [-1e-300, np.inf, np.nan])
def test_bad_step_sizes_in_an_array_are_refused(bad):
    with pytest.raises(ValueError, match="alphas"):
        sgd(TINY, [0], np.array([0.1, bad]), [0, 1])


@pytest.mark.parametrize("N", [1, 7, 8, 20, 37])
def test_steps_taken_four_at_a_time_are_those_taken_singly(N, rng):
    problem, x0 = random_problem(40, np.linspace(1, 0.1, N), rng, residual=1)
    run = (
        problem,
        x0,
        step_sizes(60, 0.1 / N, 2, 0.6),
        visit_order("replacement", 40, 60, rng),
    )
    at = [4, 9, 15, 22, 60]
    assert_allclose(sgd(*run, at=at), sgd(*run)[at], atol=1e-13)


@pytest.mark.parametrize("module", ["ipykernel.iostream", "io"])
def test_a_progress_bar_keeps_out_of_a_notebooks_red_stream(monkeypatch, module):
    stdout = type("Stream", (io.StringIO,), {"__module__": module})()
    monkeypatch.setattr("sys.stdout", stdout)
    monkeypatch.setattr(_stepping, "tqdm", lambda *_, file, **__: file)
    assert (_stepping.progress("SGD", "step") is stdout) == (module != "io")
