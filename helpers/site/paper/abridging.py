"""What of a notebook is printed."""

import os
import re
from typing import NamedTuple

from docutils import nodes
from nbformat import NotebookNode

from helpers.site.cells import marker, with_folds
from helpers.site.paper import EDITION_VARIABLE, UNSOLVED
from helpers.site.paper.panels import UNPRINTED

# A numbered box, or a note on where we depart from a paper.
STATEMENT = re.compile(
    r"^[:`]{3,}\{(prf:(?!proof)\w+|exercise)\}|^:class:.*departure", re.MULTILINE
)


class _Passage(NamedTuple):
    """Some prose, and the code that it leads to."""

    prose: list[NotebookNode]
    code: list[NotebookNode]


def abridge(notebook: NotebookNode) -> None:
    """Leave out what only a referee needs, and the code that marks answers.

    Jupyter Book itself leaves out what is tagged `hide-input` or `hide-cell`. Within a
    fold, `cells.prepare` takes the second tag off.
    """
    is_unsolved = os.environ.get(EDITION_VARIABLE) == UNSOLVED
    referee_folds: list[list[NotebookNode]] = []
    for cell, heading, fold in list(with_folds(notebook.cells)):
        tags = cell.metadata.setdefault("tags", [])
        if "starter" in tags:
            tags.append("remove-output")
        if "answer-check" in tags or (is_unsolved and fold == "solution"):
            _leave_out(cell)
        elif fold == "referee":
            if heading and "referee" in tags:
                referee_folds.append([])
            referee_folds[-1].append(cell)
    for heading_cell, *cells in referee_folds:
        _abridge_fold(heading_cell, cells)


def _abridge_fold(heading_cell: NotebookNode, cells: list[NotebookNode]) -> None:
    """Leave out what is not worth printing, and say that the notebook has it."""
    printed = {id(cell) for cell in _worth_printing(cells)}
    omitted = [cell for cell in cells if id(cell) not in printed]
    for cell in omitted:
        _leave_out(cell)
    # A link to a cell that is left out ends at the note.
    markers = "".join(marker(cell) for cell in omitted)
    if not printed:
        label, rest = re.split(r"(?m)^#+ (?=.)", heading_cell.source, maxsplit=1)
        title = rest.splitlines()[0].rstrip(".")
        stop = "" if title.endswith("?") else "."
        heading_cell.source = f"{label}{markers}*In the notebook: {title}*{stop}"
    elif omitted:
        heading_cell.source += f"{markers}*The notebook has further checks here.*"


def _worth_printing(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Counterexamples, figures and statements, each with the prose that leads to it.

    Without the statements, later ones would have other numbers than on the site.
    """
    printed: list[NotebookNode] = []
    shown: list[NotebookNode] = []  # the code of the last passage that is printed
    for prose, code in _passages(cells):
        comments_on_last = bool(shown) and not code
        if any(map(_refutes, code)):
            shown = code
        else:
            shown = [cell for cell in code if _draws(cell)]
            for figure in shown:
                figure.metadata.tags.append("remove-input")
        states = any(STATEMENT.search(cell.source) for cell in prose)
        if shown or comments_on_last or states:
            printed += prose + shown
    return printed


def _passages(cells: list[NotebookNode]) -> list[_Passage]:
    passages = [_Passage([], [])]
    for cell in cells:
        if cell.cell_type == "code":
            passages[-1].code.append(cell)
        elif passages[-1].code:
            passages.append(_Passage([cell], []))
        else:
            passages[-1].prose.append(cell)
    return passages


def _refutes(cell: NotebookNode) -> bool:
    """A run that disputes a mere remark says so in its id, and has no tag."""
    names = [cell.get("id", ""), *cell.metadata.tags]
    return any(name.startswith("counterexample-") for name in names)


def _draws(cell: NotebookNode) -> bool:
    return "image" in cell.metadata.get("mystnb", {})


def _leave_out(cell: NotebookNode) -> None:
    """The cell keeps its id, for links. Code stays until the explorers are counted."""
    if cell.cell_type == "code":
        cell.metadata.tags.append(UNPRINTED)
    else:
        cell.source = ""


def drop_unprinted(doctree: nodes.document) -> None:
    for cell in list(doctree.findall(nodes.container)):
        if UNPRINTED in cell.get("cell_metadata", {}).get("tags", []):
            cell.parent.remove(cell)
