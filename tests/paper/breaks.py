"""A chapter that brings each kind of part to the foot of a page, a line at a time.

In each part the words FIRST and LAST must be printed on one page.
"""

from nbformat.v4 import new_notebook
from small_book import KERNEL, code, text

LINES_LEFT = range(1, 11)  # a heading and a box ask for the most, which is 11
LONG_LINE = "Many more words. " * 5


def listing(lines, last, *tags):
    filler = ["pass"] * lines
    filler[0] = "pass  # FIRST"
    filler[last] = "pass  # LAST"
    return code("\n".join(filler), *tags)


def note(body):
    return f":::{{admonition}} A note\n{body}\n:::"


def parts():
    """Each is a list of cells. A link leads to the last that says LAST."""
    long_note = note("LAST. " + "\n\n".join([LONG_LINE] * 20))
    table = "| LAST |\n|---|\n" + "| entry |\n" * 20
    return {
        "text": [text(f"## FIRST\n\nLAST. {LONG_LINE * 4}")],
        "headings": [text("## FIRST"), text("### Below"), text(long_note)],
        "longbox": [text("## FIRST"), text(long_note)],
        "alone": [text(long_note.replace("A note", "FIRST"))],
        "table": [text("## FIRST"), text(table)],
        "box": [text(note("FIRST.\n\n" + "A line.\n\n" * 6 + "LAST."))],
        "code": [listing(12, last=11)],
        "longcode": [listing(25, last=3)],
        "starter": [listing(12, 11, "starter")],
        "omitted": [
            text("### FIRST LAST", "referee"),
            code("pass  # LAST"),
            text("### After\n\nWords."),
        ],
        "paragraph": [text(f"FIRST {'word ' * 14} LAST. {LONG_LINE * 3}")],
    }


def chapter():
    cells = [text("# Breaks\n\nWords.")]
    for lines in LINES_LEFT:
        gap = rf"\dimexpr\textheight-{lines + 2}\baselineskip"
        space = rf"\newpage Top.\par\vspace{{{gap}}}FOOT\par"
        for kind, part in parts().items():
            name = f"{kind}{lines}"
            for cell in part:
                cell.source = cell.source.replace("FIRST", f"FIRST{name}")
                cell.source = cell.source.replace("LAST", f"LAST{name}")
            [cell for cell in part if "LAST" in cell.source][-1].id = name
            marked = space.replace("FOOT", f"FOOT{name}")
            cells += [text(f"```{{raw}} latex\n{marked}\n```"), *part]
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


NAMES = [f"{kind}{lines}" for lines in LINES_LEFT for kind in parts()]
LINKS = "# Links\n\n" + "\n".join(
    f"- [to{name}](breaks.ipynb#cell-id={name})" for name in NAMES
)
