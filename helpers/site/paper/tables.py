"""Tables that fit the width of the page, and run on to the next if they are long.

TeX is told each column's width, which is estimated by counting characters.
"""

import math
import re

from docutils import nodes

# In characters: the width of the text, and what a column takes beside its entries.
WIDTH = 92
PADDING = 3
LONGEST_WHOLE_TABLE = 14  # lines


def fit(doctree: nodes.document) -> None:
    for table in doctree.findall(nodes.table):
        for paragraph in list(table.findall(nodes.paragraph)):
            if not paragraph.children:  # it would add a line to its row
                paragraph.parent.remove(paragraph)
        rows = [list(map(_as_printed, row)) for row in table.findall(nodes.row)]
        widths = _widths(columns=list(zip(*rows, strict=True)))
        for column, width in zip(table.findall(nodes.colspec), widths, strict=True):
            column["colwidth"] = width + PADDING
        table["classes"].append("colwidths-given")  # only such columns are sure to wrap
        lines = sum(max(map(_lines, row, widths)) for row in rows)
        if lines > LONGEST_WHOLE_TABLE:
            table["classes"].append("longtable")


def _as_printed(entry: nodes.Element) -> str:
    """A text about as long as the entry is wide, with spaces where lines may break."""
    return "".join(map(_stand_in, entry.findall(nodes.Text)))


def _stand_in(text: nodes.Text) -> str:
    if isinstance(text.parent, nodes.raw):  # what follows a link: words, then a page
        words = re.sub(r"\{\\detokenize.*\}|\\\w+|[{}]", "", text)
        return f" {words} (p.~000)"
    if isinstance(text.parent, nodes.math):
        # A command or a sign, with its spaces, is about three letters wide.
        spelt = re.sub(r"\\[a-zA-Z]+|[=+-]", "xxx", text)
        return re.sub(r"[{}^_ ]", "", spelt)
    if isinstance(text.parent, nodes.literal):  # six of its letters are seven of ours
        return re.sub(r"\S{6}", r"\g<0>x", text)
    return text


def _widths(columns: list[tuple[str, ...]]) -> list[int]:
    """Each column starts as wide as its longest word, and the spare width is dealt out.

    A column's height is about its mean entry over its width. Each character goes to the
    column whose height it lowers most, which is by mean / width**2.
    """
    widths = [max(map(len, " ".join(column).split(" "))) + 1 for column in columns]
    unwrapped = [max(map(len, column)) + 1 for column in columns]
    mean = [sum(map(len, column)) / len(column) for column in columns]
    everyone = range(len(columns))
    spare = WIDTH - sum(widths) - PADDING * len(columns)
    for _ in range(spare):
        wrapping = [at for at in everyone if widths[at] < unwrapped[at]]
        candidates = wrapping if wrapping else everyone
        neediest = max(candidates, key=lambda at: mean[at] / widths[at] ** 2)
        widths[neediest] += 1
    return widths


def _lines(text: str, width: int) -> int:
    return max(math.ceil(len(text) / width), 1)
