import io

import mpmath
import numpy as np
import pandas as pd
import pytest
from mpmath import mpf

from helpers import check_bound, check_equal


def test_a_failure_names_the_claim_and_the_worst_case():
    with pytest.raises(
        AssertionError, match=r"Sums: fails in 2 of 3 .* \[2\]: measured 9, pred"
    ):
        check_equal("Sums", [1, 2.1, 9], [1, 2, 3])
    with pytest.raises(
        AssertionError, match=r"Cap: fails in 1 of 2 .* value 3, bound 2"
    ):
        check_bound("Cap", [1, 3], 2)
    with pytest.raises(AssertionError, match="reaches only 0.5"):
        check_bound("Cap", [1], 2, attained=0.9)
    with pytest.raises(AssertionError, match="value 5, bound 0"):
        check_bound("Cap", [5, 0.1], [0, 1], attained=0.5)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("check", [check_equal, check_bound])
@pytest.mark.parametrize(
    "sides",
    [
        ([], []),
        (np.nan, np.nan),
        (1, np.inf),
        ([1, 1], [[1], [1]]),
        ([1, 1], [1, 1, 1]),
    ],
)
def test_nothing_passes_by_being_empty_undefined_or_misshapen(check, sides):
    with pytest.raises(AssertionError, match="Claim"):
        check("Claim", *sides)


@pytest.mark.parametrize(
    "false_claim",
    [
        lambda: check_equal("Claim", mpf("1e-400"), mpf("1e-800")),
        lambda: check_bound("Claim", mpf("1e-400"), mpf("1e-800")),
        lambda: check_equal("Claim", [mpf("1e-400"), 1], [0, 1]),
        lambda: check_equal("Claim", 2**60 + 1, 2**60, rtol=0),
        lambda: check_equal("Claim", np.uint8(1), np.uint8(255), atol=3),
        lambda: check_bound("Claim", 5j, 1),
        lambda: check_bound("Claim", mpmath.mpc(0, 5), 1),
        lambda: check_equal("Claim", 1, 2, atol=[]),
        lambda: check_equal("Claim", 1, 2, atol=np.inf),
        lambda: check_equal("Claim", [1, 2], [1, 2], atol=[[1], [1]]),
        lambda: check_equal("Claim", np.ma.masked_all(2), np.ma.masked_all(2)),
    ],
)
def test_false_claims_fail(false_claim):
    with pytest.raises(AssertionError, match="Claim"):
        false_claim()


def test_all_the_digits_count(capsys):
    with mpmath.workdps(1000):
        near = 1 + mpf("1e-500")
        check_equal("Near", near, 1, rtol=0, atol=mpf("1e-499"))
        with pytest.raises(AssertionError):
            check_equal("Near", near, 1, rtol=0)
    check_bound("Tiny", mpf("1e-800"), mpf("1e-400"))
    assert "1.0e-800 does not exceed 1.0e-400" in capsys.readouterr().out


@pytest.mark.parametrize("check", [check_equal, check_bound])
def test_cases_are_not_paired_against_their_labels(check):
    with pytest.raises(ValueError, match="indexes differ"):
        check("Claim", pd.Series([1, 2], ["a", "b"]), pd.Series([1, 2], ["b", "a"]))
    with pytest.raises(ValueError, match="indexes differ"):
        check(
            "Claim", pd.DataFrame({"a": [1], "b": [2]}), pd.Series([1, 2], ["b", "a"])
        )


def test_a_true_claim_passes_on_a_console_without_a_tick(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", console)
    check_equal("λ is 2", 2, 2)
    assert b"is 2: measured 2, predicted 2." in console.buffer.getvalue()


def test_neither_rows_nor_allowances_are_paired_against_their_labels():
    table = pd.DataFrame({"x": [1, 2]}, ["a", "b"])
    with pytest.raises(ValueError, match="indexes differ"):
        check_equal("Claim", table, table[::-1])
    for sides in (table.x, [1, 2]), ([1, 2], table.x):
        with pytest.raises(ValueError, match="indexes differ"):
            check_equal("Claim", *sides, atol=table.x[::-1])


def test_the_case_that_is_named_is_one_that_failed():
    with pytest.raises(AssertionError, match=r"case \[1\]: value -inf"):
        check_bound("Cap", [0, -np.inf], 1)


def test_a_count_is_printed_as_one(capsys):
    check_bound("Steps", 12345, 10**9)
    assert "12,345 does not exceed 1e+09" in capsys.readouterr().out
