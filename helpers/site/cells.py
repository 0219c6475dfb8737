"""Give the built pages what JupyterLab gives a notebook: outputs, folds and cell links.

MyST-NB forgets where each cell began. So `prepare` writes a comment, the *marker*, at
the start of each, and `markers` finds these again in the page's tree.
"""

import json
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

import nbformat
from docutils import nodes
from nbformat import NotebookNode
from sphinx.application import Sphinx

from helpers.site import outputs
from helpers.site.outputs import Output

FOLDS = ("solution", "algebra", "referee")
CHECK_PROMPT = "Show how the notebook checks your answer"
# A heading, which may have a label on the line above. The group is its # signs.
HEADING = re.compile(r"(?:\([\w-]+\)=\n)?(#+) .*")
# A marker's text: the cell's id and, for a heading, its kind of fold or "open".
_MARKER = re.compile(r"cell (\S+) ?(\w*)")


class Marker(NamedTuple):
    comment: nodes.comment
    cell_id: str
    heading: str  # one of FOLDS, or "open"; empty if the cell starts with no heading

    def next_part(self) -> nodes.Node | None:
        """The first thing that the cell shows, after any heading."""
        siblings = self.comment.parent
        rest = siblings[siblings.index(self.comment) :]
        shown = (node for node in rest if not isinstance(node, nodes.Invisible))
        return next(shown, None)


def is_notebook(app: Sphinx, docname: str) -> bool:
    return Path(app.env.doc2path(docname)).suffix == ".ipynb"


def parse(text: str) -> NotebookNode:
    return nbformat.reads(text, as_version=4)


def with_folds(
    cells: list[NotebookNode],
) -> Iterator[tuple[NotebookNode, re.Match[str] | None, str]]:
    """Each cell, the heading that it starts with, and the kind of fold it lies in."""
    fold = ""
    fold_level = 0
    for cell in cells:
        heading = HEADING.match(cell.source) if cell.cell_type == "markdown" else None
        if heading and (not fold or len(heading[1]) <= fold_level):
            tags = cell.metadata.get("tags", [])
            fold = next((tag for tag in tags if tag in FOLDS), "")
            fold_level = len(heading[1])
        yield cell, heading, fold


def marker(cell: NotebookNode, heading: str = "") -> str:
    """The cell's marker, as a paragraph of Markdown."""
    return f"\n\n% cell {cell.get('id', 'unnamed')} {heading}\n\n"


def markers(doctree: nodes.document) -> list[Marker]:
    found = []
    for comment in doctree.findall(nodes.comment):
        if match := _MARKER.fullmatch(comment.astext().strip()):
            found.append(Marker(comment, cell_id=match[1], heading=match[2]))
    return found


def prepare(app: Sphinx, docname: str, notebook: NotebookNode) -> str:
    """The notebook's source for MyST-NB, with its outputs and its markers."""
    if outputs.was_run(app, docname):
        _insert_outputs(notebook, outputs.of_page(app, docname))
    marked: list[NotebookNode] = []
    for cell, heading, fold in with_folds(notebook.cells):
        if heading:
            rest = cell.source[heading.end() :]
            cell.source = heading[0] + marker(cell, fold or "open") + rest
        else:
            marked.append(nbformat.v4.new_markdown_cell(marker(cell)))
        tags = cell.metadata.setdefault("tags", [])
        if fold and "hide-cell" in tags:  # one fold is enough
            tags.remove("hide-cell")
        if "answer-check" in tags:
            cell.metadata.setdefault("mystnb", {})["code_prompt_show"] = CHECK_PROMPT
        marked.append(cell)
    notebook.cells = marked
    return json.dumps(notebook)


def _insert_outputs(notebook: NotebookNode, by_cell: list[list[Output]]) -> None:
    notebook.metadata.setdefault("mystnb", {})["execution_mode"] = "off"
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell, its_outputs in zip(code, by_cell, strict=True):
        cell.outputs = nbformat.from_dict(its_outputs)
        _describe_figures(cell)


def _describe_figures(cell: NotebookNode) -> None:
    """MyST-NB gives the cell's `alt` only to an image, and ours are inline SVG."""
    alt = escape(cell.metadata.get("mystnb", {}).get("image", {}).get("alt", ""))
    for output in outputs.marked(cell.outputs, "is_figure"):
        svg = output["data"]["text/html"]
        output["data"]["text/html"] = f'<div role="img" aria-label="{alt}">{svg}</div>'


def link_cells(app: Sphinx, doctree: nodes.document) -> None:
    """Make each marker an anchor for `page.ipynb#cell-id=ID`, and fold its section."""
    slugs = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    taken = {name for node in doctree.findall(nodes.Element) for name in node["ids"]}
    for comment, cell_id, heading in markers(doctree):
        slugs[f"cell-id={cell_id}"] = (0, cell_id, "")  # MyST's line, anchor and title
        ids = [] if cell_id in taken else [cell_id]
        if not heading:
            comment.replace_self([nodes.target(ids=ids)] if ids else [])
            continue
        section = comment.parent
        section["ids"] += ids
        section.remove(comment)
        if heading in FOLDS:
            _fold(section, heading)


def fold_proofs(doctree: nodes.document) -> None:
    """Fold each proof or admonition of the class `dropdown`."""
    for box in list(doctree.findall(nodes.admonition)):
        if "dropdown" in box["classes"]:
            _fold(box, "algebra")


def _fold(part: nodes.Element, kind: str) -> None:
    title, *content = part.children
    summary = f"<summary>{escape(title.astext())}</summary>"
    opening = nodes.raw(text=f'<details class="fold {kind}">{summary}', format="html")
    closing = nodes.raw(text="</details>", format="html")
    fold = nodes.compound("", opening, *content, closing, ids=part["ids"])
    part.parent[part.parent.index(part)] = fold
