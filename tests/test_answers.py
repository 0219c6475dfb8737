"""What a student is told by an exercise's check."""

import sys
from functools import partial

import mpmath
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import helpers
from helpers import check_answer, check_equal


def told(check, *answers, **options):
    with pytest.raises(AssertionError) as caught:
        check_answer(check, *answers, **options)
    return str(caught.value).splitlines()


def check_half(my_half):
    check_equal("It is half", my_half(7.5), 3.75)


def test_an_answer_is_blank_right_or_wrong(capsys):
    def check(half, number):
        check_equal("It is half", half(6), number)

    for blank in [(lambda x: ..., 3), (lambda x: x / 2, ...)]:
        check_answer(check, *blank)
        assert capsys.readouterr().out.startswith("Not answered yet")
    check_answer(check, lambda x: x / 2, 3)
    assert capsys.readouterr().out.startswith("✓")
    with pytest.raises(AssertionError, match="It is half"):
        check_answer(check, lambda x: x / 3, 3)


def test_a_wrong_function_gets_its_input_its_result_and_the_hint():
    assert told(check_half, lambda x: x / 3, hint="Divide by two.") == [
        "✗ This does not hold yet: It is half.",
        "  Tried: my_half(7.5)",
        "  Your code gave: 2.5",
        "  Hint: Divide by two.",
    ]


def test_the_right_value_is_shown_neither_by_the_message_nor_by_a_tick(capsys):
    def check(my_number):
        check_equal("It is roughly right", my_number, 80.2499, rtol=1)
        check_equal("It is right", my_number, 80.2499)

    lines = told(check, 2.0, hint="Think.")
    assert lines[1] == "  Your code gave: my_number = 2"
    assert "80" not in "".join(lines) + capsys.readouterr().out


def test_a_forgotten_return_is_named_and_what_was_printed_is_kept(capsys):
    assert "forget return" in told(check_half, lambda x: print(x / 2))[0]
    assert capsys.readouterr().out == "3.75\n"
    assert "return" in told(lambda my_number: None, None)[0]


@pytest.mark.parametrize("result", ["half", {}, np.ones((30, 30)), [[1], [1, 2]], np])
def test_an_answer_of_the_wrong_kind_gets_four_short_lines(result):
    lines = told(check_half, lambda x: result, hint="Return a number.")
    assert len(lines) == 4 and max(map(len, lines)) < 100


@pytest.mark.parametrize("error", [ZeroDivisionError(), AssertionError(), NameError()])
def test_the_students_own_error_keeps_its_traceback(error):
    def broken(x):
        raise error

    with pytest.raises(type(error)) as caught:
        check_answer(check_half, broken)
    assert caught.value is error and caught.traceback[-1].name == "broken"


@pytest.mark.parametrize(
    "lazy", [helpers.stability_threshold, lambda p: helpers.stability_threshold(p)]
)
def test_the_function_that_an_exercise_replaces_is_refused(lazy):
    problem, _ = helpers.valley()
    lines = told(lambda mine: mine(problem), lazy, without=["stability_threshold"])
    assert "calls stability_threshold" in lines[0] and "20 x 2 problem" in lines[1]


@pytest.mark.parametrize("notebook", [{}, {"my_number": 1}])
def test_a_chapter_that_has_not_been_run_says_to_run_all(notebook):
    exec("def check(my_number): np.testing.assert_equal(my_number, 1)", notebook)
    assert "Run All" in told(notebook["check"])[0]


def test_a_notebook_shows_no_traceback(monkeypatch):
    shell, shown = InteractiveShell(), []
    monkeypatch.setattr(shell, "_showtraceback", lambda *error: shown.extend(error[2]))
    result = shell.run_cell(
        "from helpers import check_answer, check_equal\n"
        "my_number = 2\n"
        "check_answer(lambda my_number: check_equal('Odd', my_number % 2, 1), hint='3')"
    )
    assert isinstance(result.error_in_exec, AssertionError)
    assert shown == str(result.error_in_exec).splitlines() and len(shown) == 3


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (mpmath.mpf(1) / 3, "0.333333"),
        ((1 / 3, 2), "(0.333333, 2)"),
        (np.sqrt, "sqrt"),
        (np.eye(2) / 3, "[[0.333333, 0], [0, 0.333333]]"),
        (np.ones((30, 30)), "[1, 1, ...] of shape (30, 30)"),
        ("two\nlines", "a str"),
    ],
)
def test_an_input_is_shown_in_part_of_a_line(value, shown):
    lines = told(lambda mine: check_equal("Zero", mine(x=value), 0), lambda x: 1)
    assert lines[1] == f"  Tried: mine(x={shown})"


def test_a_plain_assertion_on_any_number_of_answers_gives_its_own_message():
    def check(*answers):
        if answers != (1, 2):
            raise AssertionError("Count up.")

    check_answer(check, 1, 2)
    assert told(check, 2, 1)[0] == "✗ Count up."


def test_a_right_answer_shows_what_its_last_call_printed(capsys):
    check_answer(lambda mine: list(map(mine, range(100))), lambda x: print(x) or x)
    assert capsys.readouterr().out == "99\n"


def test_an_answer_that_needs_the_chapter_says_to_run_all():
    with pytest.raises(NameError, match="Run All"):
        check_answer(check_half, eval("lambda x: problem.L", {}))


def test_a_students_profiler_is_put_back(request):
    def profiler(*_):
        pass

    request.addfinalizer(partial(sys.setprofile, sys.getprofile()))
    sys.setprofile(profiler)
    check_answer(check_half, lambda x: x / 2, without=["divide"])
    assert sys.getprofile() is profiler
