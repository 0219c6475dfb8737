"""Links in print: a label for each cell, and page numbers on the pages of reference."""

from docutils import nodes
from sphinx.application import Sphinx

from helpers.site import cells, places
from helpers.site.paper.markup import command, key, tex

CELL = "cell."  # how the label of a cell starts


def label_cells(app: Sphinx, doctree: nodes.document) -> None:
    """Make `page.ipynb#cell-id=ID` lead to the cell's first line."""
    page = app.env.docname
    slugs = app.env.metadata[page].setdefault("myst_slugs", {})
    for marker in cells.markers(doctree):
        slug = f"cell-id={marker.cell_id}"
        if slug not in slugs:  # a cell that is left out has a second marker
            slugs[slug] = (0, CELL + marker.cell_id, "")
            label = key(page, CELL + marker.cell_id)
            _put_label(marker, tex(rf"\celllabel{{{label}}}"))
        marker.comment.parent.remove(marker.comment)


def _put_label(marker: cells.Marker, label: nodes.raw) -> None:
    """In a paragraph if possible, where no page can end between it and the words."""
    first = marker.next_part()
    is_prose = isinstance(first, nodes.paragraph | nodes.Admonition | nodes.Sequential)
    if first and is_prose and not marker.heading:
        if paragraph := first.next_node(nodes.paragraph, include_self=True):
            paragraph.insert(0, label)
            return
    siblings = marker.comment.parent
    siblings.insert(siblings.index(marker.comment), label)


def add_page_numbers(app: Sphinx, doctree: nodes.document) -> None:
    """The pages that are not notebooks are for looking up, so their links say where."""
    for link in list(doctree.findall(nodes.reference)):
        address = link.get("refuri", "")
        if not address.startswith("%"):  # Sphinx's mark of a link within the PDF
            continue
        if cells.is_notebook(app, _page_of(link)):
            continue
        page, _, name = address[1:].partition("#")
        box = ""
        if name.startswith(CELL):
            box = places.of_cell(app, page, name.removeprefix(CELL)).box
        number = places.box_name(app, page, box).replace(" ", "\xa0")
        label = key(page, name if name else ":doc")
        mark = command("seepage", number) + f"{{{label}}}"
        link.parent.insert(link.parent.index(link) + 1, tex(mark))


def _page_of(link: nodes.Element) -> str:
    """The page that holds the link."""
    holder = link.parent
    while "docname" not in holder:
        holder = holder.parent
    return holder["docname"]
