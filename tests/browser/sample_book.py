"""A small book with one of everything, whose words and numbers a test can name."""

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook


def text(source, *tags, **fields):
    return new_markdown_cell(source, metadata={"tags": list(tags)}, **fields)


def code(source, *tags, **metadata):
    return new_code_cell(source, metadata={"tags": list(tags), **metadata})


def box(kind, title, label, body):
    return f":::{{{kind}}} {title}\n:label: {label}\n{body}\n:::"


def statement(kind, title, label, body):
    return text(box(f"prf:{kind}", title, label, body), id=label)


def folded_proof(body):
    return text(f":::{{prf:proof}}\n:class: dropdown\n{body}\n:::")


def checks(name, title, derivation):
    about = {"title": title, "derivation": derivation}
    return code("pass", f"checks-{name}", results={name: about})


FILLER = "\n\n" + "A paragraph that takes up room.\n\n$$x^2$$\n\n" * 20
DRAW = """import helpers
helpers.use_style()
def draw(step, rule="short"):
    fig, axes = helpers.figure(2, height=6)
    axes[0].set_title(f"{step} {rule}")
    axes[1].set_ylabel(rule)
    return fig
steps = helpers.Control([1, 10, 100, 1000, 3000], "number of steps taken", play=True,
                        threshold=1000)
rules = helpers.Control(["short", "very long"], "rule for the step size")"""
EXPLORERS = [
    code(DRAW),
    code(
        'helpers.explore(draw, alt="First", initial={"step": 100},\n'
        "                step=steps, rule=rules)"
    ),
    text("Just below is [a near link](#set?step=10)." + FILLER),
    text(
        "Here are [a far link](#set?step=3,000&rule=very+long) "
        "and [a partial one](#set?step=1)." + FILLER
    ),
    code(
        'label = r"step \\(a\\)"\n'
        'helpers.explore(draw, alt="Second", step=helpers.Control([0.5, 1e6], label))'
    ),
    text(
        f"{FILLER}Set [the second](#set?step=1e6), "
        f"or [the first](#set?step=10&explorer=1).{FILLER}"
    ),
]
# The paper's Theorem 1 competes with a list, a heading, mentions and our Theorem 1.1.
STATEMENTS = [
    text(
        "## In the paper\n\n"
        "- **Theorem 1:** [the main one](chapter.ipynb#cell-id=thm-main).\n"
        "- **Figure 2a:** [a picture](chapter.ipynb#cell-id=figure).\n"
        "- **Figure 2b:** another, like Figure 2a, of Theorem 1."
    ),
    text(
        "## Iterations\n\n"
        "The Newton–Schulz iteration is Newton's method. Łojasiewicz, Cesàro."
    ),
    statement("theorem", "Early", "thm-early", "A noise floor rises."),
    statement("lemma", "Late", "thm-late", "Noise lies on the floor. See Theorem 1.1."),
    checks("inversion-lemma-4.5", "A late lemma", "thm-late"),
    text("### Long algebra", "algebra"),
    text("A hidden calculation.", id="hidden"),
    statement("corollary", "Deep", "thm-deep", "It follows."),
    folded_proof("By induction."),
    text("## The rate: the paper's Theorem 1\n\nTheorem 1 is next.\n\nSee Theorem 1."),
    statement("theorem", "Main: the paper's Theorem 1", "thm-main", "It converges."),
    folded_proof("The sum telescopes."),
    checks("inversion-theorem-1", "It converges", "thm-main"),
    text("## The paper's Figure 2a\n\nA picture.", id="figure"),
]
EXERCISES = [
    text("## Exercises\n\nSee [the calculation](chapter.ipynb#cell-id=hidden)."),
    text(
        "### Doubling\n\n"
        + box("exercise", "Easy, with code", "ex-double", "Double it.")
    ),
    code("my_double = ...", "starter"),
    code(
        "assert my_double in (..., 4)",
        "answer-check",
        "hide-input",
        "remove-output",
        wrong_answer="my_double = 'secret slip'",
    ),
    text("#### Solution", "solution"),
    text("The secret is to add."),
    code("secret = 2 + 2", "hide-cell"),
    text(
        "### Halving\n\n" + box("exercise", "Hard, on paper", "ex-halve", "Halve it.")
    ),
    text("#### Solution", "solution"),
    text("Another secret."),
]
SUM = " + ".join("abcdefghijklmnopqrstuvwxyz")
WIDE = [
    text(f"## Wide things\n\n$${SUM}$$\n\nOr ${{{SUM}}}$.", id="wide"),
    text(f"| {' | '.join(['Column'] * 20)} |\n{'|---' * 20}|\n{'| 1 ' * 20}|"),
    text(r"$$\smash{\frac{1}{\displaystyle\sum_i^n x}}$$"),
    code("pass", "hide-input"),
    code("pass", "hide-input"),
    code(f"print('{'x' * 200}')"),
]
CELLS = [
    text("# Chapter" + FILLER),
    *EXPLORERS,
    *WIDE,
    *STATEMENTS,
    *EXERCISES,
    text("## Further reading"),
]
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
CHAPTER = new_notebook(cells=CELLS, metadata={"kernelspec": KERNEL})
PLANS = "# Plans\n\nShow [a million](chapter.ipynb#set?step=1000000&explorer=2).\n"
