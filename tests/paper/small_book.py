"""A small book with one of everything that is hard to print."""

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook


def text(source, *tags, **fields):
    return new_markdown_cell(source, metadata={"tags": list(tags)}, **fields)


def code(source, *tags, **fields):
    return new_code_cell(source, metadata={"tags": list(tags)}, **fields)


def box(kind, title, label):
    return f":::{{{kind}}} {title}\n:label: {label}\nThe words of {title}.\n:::"


def exercise(number):
    """Each solution is a line longer, so that some title meets the foot of a page."""
    return [
        text(
            f"### Task {number}\n\n{box('exercise', 'Easy', f'ex-{number}')}",
            id=f"ex-{number}",
        ),
        text("#### Solution", "solution"),
        text("\n\n".join(["A secret line."] * number)),
    ]


DRAW = """import helpers
helpers.use_style()
def draw(step, rule="short"):
    fig, ax = helpers.figure()
    ax.set_title(f"drawn-{step:g}-{rule[0]}")
    return fig
steps = helpers.Control([1, 2, 3, 4, 5, 3000], "step α_0 & 5%")"""
FIRST = """helpers.explore(draw, alt="First", initial={"step": 5}, step=steps,
                rule=["short", "very long"])"""
CELLS = [
    text("# The book's chapter"),
    code(DRAW, "hide-input"),
    code(FIRST, "hide-input"),
    text(
        "[One](#set?step=1), [two](#set?step=3,000&rule=very+long), "
        "[again](#set?rule=short&step=1.0), [three](#set?rule=very+long), "
        "[four](#set?step=2), [five](#set?step=3)."
    ),
    text("## Statements"),
    text("### Sweeps", "referee"),
    text("Unprinted prose, with [a link](#set?step=4&explorer=1)."),
    code("""helpers.explore(draw, alt="Second", step=[70, 80])""", id="sweep"),
    text("### Slips", "referee"),
    text("Unprinted again."),
    code("unprinted = 1"),
    text("Prose before the counterexample."),
    code("print('It', 'fails.')", "counterexample-slip", "hide-cell", id="slip"),
    code("print('It', 'fails', 'twice.')"),
    text(box("prf:lemma", "Folded", "thm-folded")),
    code("unprinted = 2"),
    text("Prose before the figure."),
    new_code_cell(
        "unprinted = helpers.figure()[1].set_title('pictured')",
        metadata={"mystnb": {"image": {"alt": "Empty axes"}}},
    ),
    text("A comment on the figure."),
    text("### Is a remark true?", "referee"),
    code("unprinted = 3"),
    text("### Remarks", "referee"),
    code("print('A remark', 'fails.')", id="counterexample-remark"),
    text("### Boxes", "referee"),
    code("unprinted = 4", id="unboxed"),
    text(box("prf:corollary", "Next", "thm-next")),
    text(r"## More on $\beta$"),
    code("print(*[1.5e-10] * 50, sep=', ')"),
    code("""helpers.explore(draw, alt="Third", step=[10, 1e6])""", "hide-input"),
    text(
        "[Million](#set?step=1e+06), [back](#set?step=2&explorer=1), "
        "[hidden](#set?step=80&explorer=2)."
    ),
    code(
        """helpers.explore(draw, alt="Fourth", initial={"step": 8}, step=[7, 8])""",
        "hide-input",
    ),
    text(box("prf:lemma", "Open", "thm-open"), id="statement"),
    text(":::{prf:proof}\n:class: dropdown\nIt is plain.\n:::"),
    code("""helpers.explore(draw, alt="Fifth", step=[50, 60])""", "hide-input"),
    text("[Never read](#set?step=60).", "remove-cell"),
    text("## Exercises"),
    *(cell for number in range(1, 20) for cell in exercise(number)),
    text(f"### With code\n\n{box('exercise', 'Hard', 'ex-code')}", id="ex-code"),
    code("my_double = ...\nmy_double", "starter"),
    code("print('marking')", "answer-check", "hide-input"),
    *exercise(20)[1:],
    text("## Further reading"),
    text("See [the lemma](chapter.ipynb#cell-id=statement) again."),
]
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
CHAPTER = new_notebook(cells=CELLS, metadata={"kernelspec": KERNEL})
PLANS = """# Plans

- [chapter](chapter.ipynb)
- [statement](chapter.ipynb#cell-id=statement)
- [exercise](chapter.ipynb#cell-id=ex-code)
- [counterexample](chapter.ipynb#cell-id=slip)
- [sweep](chapter.ipynb#cell-id=sweep)
- [unboxed](chapter.ipynb#cell-id=unboxed)
- [printed](chapter.ipynb#set?step=2)
- [unlinked](chapter.ipynb#set?step=4)
- [start](chapter.ipynb#set?step=8&explorer=4)

## [A title that links](chapter.ipynb)

| Sign | Kind |
|---|---|
| $\\alpha_{k+1} = \\beta + \\gamma$ | `a_rather_long_name_in_code_that_cannot_break` |
| WORDS | WORDS [lemma](chapter.ipynb#cell-id=statement) |

| Sign | Long words | None |
|---|---|---|
| $\\varepsilon\\varepsilon\\varepsilon\\varepsilon$ | ENTRY | |
| first | | |
| second | x | x |
| third | x | x |

:::{note}
| A long table in a box |
|---|
ROWS
:::

## A table of few rows, longer than a page

| Word | Meaning |
|---|---|
""" + "".join(f"| row{number} | {'Many more words. ' * 20} |\n" for number in range(20))
ENTRY = "An entry that is just short enough to be set on one line of it."
for name, words in {
    "WORDS": "Many words. " * 12,
    "ENTRY": ENTRY,
    "ROWS": "| boxed |\n" * 16,
}.items():
    PLANS = PLANS.replace(name, words)
TOC = """format: jb-book
root: start
parts:
- {caption: Chapters, numbered: 1, chapters: [file: chapter, file: breaks]}
- {caption: Reference, chapters: [file: plans, file: links]}
"""
FILES = {
    "_toc.yml": TOC,
    "start.md": "# Start\n\nWords.\n\n## Why\n\nMore {index}`words`.\n",
    "plans.md": PLANS,
}
