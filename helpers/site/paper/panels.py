"""An explorer in print: the settings that the text links, as lettered panels.

Before a notebook runs, `links_of` tells its kernel which settings the text links, and
figures/built.py draws those. When the page is read, `print_explorers` puts the panels
in the explorer's place. Once all pages are read, `letter_links` follows each link with
its panel's letter. The commands of TeX are defined in tex/book-preamble.tex.
"""

import base64
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from docutils import nodes
from markdown_it import MarkdownIt
from sphinx.application import Sphinx

from helpers.figures.built import MAX_PANELS, Link
from helpers.figures.controls import Stops, describe
from helpers.site import outputs, settings
from helpers.site.cells import with_folds
from helpers.site.paper.markup import command, key, tex

UNPRINTED = "unprinted"  # a tag of code cells
_LETTERS = ascii_lowercase[:MAX_PANELS]
_PLAIN_CALL = re.compile(r"^(?:helpers\.)?explore\(", re.MULTILINE)


class Explorer(NamedTuple):
    name: str  # the start of its panels' labels
    captions: settings.Captions
    labels: list[str]
    start: dict[str, int]
    letters: dict[Stops, str]  # of its panels; the starting frame alone has ""

    def in_words(self, stops: Stops) -> str:
        return describe(self.labels, self.captions.values(), stops)

    def label(self, page: str, stops: Stops) -> str:
        """TeX's argument for the label of this setting's panel, or of the first."""
        position = list(self.letters).index(stops) if stops in self.letters else 0
        return "{" + key(page, f"{self.name}.{position}") + "}"


def links_of(path: Path, notebook: Any) -> list[Link]:
    """The links from a notebook's text to its own explorers."""
    can_count = all(map(_has_plain_calls, notebook.cells))
    calls_above = 0
    links = []
    for cell, _, fold in with_folds(notebook.cells):
        if cell.cell_type == "code":
            calls_above += len(_PLAIN_CALL.findall(cell.source))
        for query in _queries(cell, path.name):
            values = dict(parse_qsl(query, keep_blank_values=True))
            number = values.pop("explorer", str(max(calls_above, 1)))
            explorer = int(number) if can_count and number.isdecimal() else None
            links.append(Link(values=values, explorer=explorer, is_open=not fold))
    return links


def _has_plain_calls(cell: Any) -> bool:
    """Whether each `explore` in the cell's code is one explorer on the page."""
    if cell.cell_type != "code" or "explore(" not in cell.source:
        return True
    is_removed = {"remove-cell", "remove-output"} & set(cell.metadata.get("tags", []))
    plain_calls = len(_PLAIN_CALL.findall(cell.source))
    return not is_removed and plain_calls == cell.source.count("explore(")


def _queries(cell: Any, this_file: str) -> Iterator[str]:
    if cell.cell_type != "markdown" or "#set?" not in cell.source:
        return
    for block in MarkdownIt().parse(cell.source):
        for token in block.children or []:
            file, _, query = str(token.attrs.get("href", "")).partition("#set?")
            if query and Path(file).name in ("", this_file):
                yield query


def are_drawn(path: Path, notebook: Any, file: Path) -> bool:
    """Whether a stored run drew what print needs. A run for the site did not."""
    links = links_of(path, notebook)
    return all(
        output["metadata"]["drawn_for"] == links
        for cell in outputs.read(file)
        for output in outputs.marked(cell, "drawn_for")
    )


def print_explorers(app: Sphinx, doctree: nodes.document) -> None:
    """Put each explorer's panels in its place."""
    page = app.env.docname
    about = settings.explorers_in(app, doctree)
    explorers = [
        Explorer(f"explorer.{at}", each["captions"], each["labels"], each["start"], {})
        for at, each in enumerate(about.values())
    ]
    app.env.metadata[page]["printed_explorers"] = explorers
    targets = [
        (link, *target)
        for link in settings.links_in(doctree)
        if link["setting"].page == page and (target := _target(link, explorers))
    ]
    for node, explorer in zip(about, explorers, strict=True):
        cell = _cell_of(node)
        if UNPRINTED in cell["cell_metadata"].get("tags", []):
            continue
        pictures = {tuple(stops): pdf for stops, pdf in about[node]["panels"]}
        linked = []
        for link, owner, stops in targets:
            if owner is explorer:
                link["is_near"] = _section_of(link) is _section_of(cell)
                linked.append(stops)
        explorer.letters.update(_letters(linked, pictures, explorer))
        output = node.parent.parent  # in all of its formats
        output.parent.replace(output, tex(_rows(app, explorer, pictures)))


def _target(
    link: nodes.Element, explorers: list[Explorer]
) -> tuple[Explorer, Stops] | None:
    """The link's explorer and setting. Of a wrong link, the site's build complains."""
    _, default, query = link["setting"]
    captions = [explorer.captions for explorer in explorers]
    try:
        number, named = settings.read_query(query, captions, default)
    except ValueError:
        return None
    explorer = explorers[number - 1]
    return explorer, tuple((explorer.start | named).values())


def _letters(
    linked: list[Stops], pictures: dict[Stops, str], explorer: Explorer
) -> dict[Stops, str]:
    """The first few settings that are linked, each once, or else the start."""
    distinct = [stops for stops in dict.fromkeys(linked) if stops in pictures]
    if distinct:
        return dict(zip(distinct, _LETTERS, strict=False))
    start = tuple(explorer.start.values())
    # The start is not drawn if `links_of` saw a link that the page then lacks.
    return {start if start in pictures else next(iter(pictures)): ""}


def _cell_of(node: Any) -> nodes.Element:
    while "cell_metadata" not in node:
        node = node.parent
    return node


def _section_of(node: nodes.Element) -> nodes.Element:
    if node.parent is None or isinstance(node, nodes.section):
        return node
    return _section_of(node.parent)


def _rows(app: Sphinx, explorer: Explorer, pictures: dict[Stops, str]) -> str:
    """The TeX of the panels, two to a row. A page may end between the rows."""
    kind = "panel" if len(explorer.letters) > 1 else "widepanel"
    panels = []
    for stops, letter in explorer.letters.items():
        pdf = base64.b64decode(pictures[stops])
        name = f"panel-{hashlib.sha256(pdf).hexdigest()[:16]}.pdf"
        Path(app.outdir, name).write_bytes(pdf)
        caption = command(kind, letter, explorer.in_words(stops))
        panels.append(
            caption + "{" + name + "}" + explorer.label(app.env.docname, stops)
        )
    rows = (r"\hss".join(panels[at : at + 2]) for at in range(0, len(panels), 2))
    return "".join(r"\panelrow{" + row + "}\n" for row in rows)


def letter_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """After each link, its panel's letter, or else the setting that is not shown."""
    for link in settings.links_in(doctree):
        page = link["setting"].page
        explorers = app.env.metadata[page].get("printed_explorers", [])
        if target := _target(link, explorers):
            mark = _mark(page, *target, is_near=link.get("is_near", False))
            link.replace_self(nodes.inline("", "", *link.children, tex(mark)))


def _mark(page: str, explorer: Explorer, stops: Stops, is_near: bool) -> str:
    if not explorer.letters:  # the explorer is not printed at all
        return command("nopanel", explorer.in_words(stops))
    label = explorer.label(page, stops)
    if stops not in explorer.letters:
        return command("otherpanel", explorer.in_words(stops)) + label
    letter = explorer.letters[stops]
    if not letter:
        return command("seepage", "") + label
    return command("nearpanel" if is_near else "farpanel", letter) + label
