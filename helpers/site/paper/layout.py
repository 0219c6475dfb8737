"""Where a page may end, and how the front page, proofs and starter cells are set."""

from docutils import nodes
from sphinx.application import Sphinx

from helpers.site.paper.markup import command, tex

HEADING_LINES = 3
# The room that the start of a section's first part needs, in lines. Boxes and tables
# choose their own page breaks, and ignore the heading above them. The first match wins.
OPENING_LINES = {
    nodes.Admonition: 8,
    nodes.table: 8,
    nodes.container: 6,
    nodes.Element: 3,
}
LONGEST_WHOLE_BOX = 1500  # characters of source, which fill about half a page
LONGEST_WHOLE_CODE = 20  # lines


def adjust_page(app: Sphinx, doctree: nodes.document) -> None:
    chapter = doctree.next_node(nodes.section)
    if chapter is None:
        return
    # sphinx-proof finds its chapter by the title, whose apostrophes are curly by now.
    chapter["names"].append(chapter[0].astext().lower())
    for section in _headed_sections(chapter):
        _keep_heading_with_text(section)
    if app.env.docname == app.config.root_doc:
        _make_introduction(chapter)
    for cell in list(doctree.findall(nodes.container)):
        if "starter" in cell.get("cell_metadata", {}).get("tags", []):
            cell.insert(0, tex(r"\starter"))
            _keep_whole(cell)
    for block in list(doctree.findall(nodes.literal_block)):
        if len(block.astext().splitlines()) <= LONGEST_WHOLE_CODE:
            _keep_whole(block)


def set_boxes(doctree: nodes.document) -> None:
    """A proof runs on as plain text. Another box stays on one page, unless long."""
    for box in list(doctree.findall(lambda node: isinstance(node, nodes.Admonition))):
        if "argument" in box["classes"]:
            _run_on(box)
        elif len(box.astext()) <= LONGEST_WHOLE_BOX:
            _keep_whole(box)


def _run_on(proof: nodes.Element) -> None:
    """The two marks share the first and the last line of the proof, if it has such."""
    parts = proof[1:]  # without the title
    if isinstance(parts[0], nodes.paragraph):
        parts[0].insert(0, tex(r"\beginproof{}"))
    else:
        parts.insert(0, tex(r"\beginproof{}"))
    if isinstance(parts[-1], nodes.paragraph):
        parts[-1].append(tex(r"\finishproof"))
    else:
        parts.append(tex(r"\finishproof"))
    _replace(proof, parts)


def _headed_sections(chapter: nodes.section) -> list[nodes.section]:
    """Not the sections in which boxes hold their text."""
    sections = chapter.findall(nodes.section, include_self=False)
    return [each for each in sections if isinstance(each.parent, nodes.section)]


def _make_introduction(chapter: nodes.section) -> None:
    """Its title goes to the cover, and Jupyter Book would set its headings as text."""
    chapter.insert(1, tex(r"\introduction"))
    for section in reversed(_headed_sections(chapter)):
        kind = "section*" if section.parent is chapter else "subsection*"
        title = tex(command(kind, section[0].astext()))
        _replace(section, [title, nodes.target(ids=section["ids"]), *section[1:]])


def _keep_heading_with_text(section: nodes.section) -> None:
    start: nodes.Element = section
    # Sphinx's writer must still find the section's labels just before it.
    while isinstance(before := _node_before(start), nodes.target):
        start = before
    _need_lines(_lines_needed(section), before=start)


def _node_before(node: nodes.Element) -> nodes.Node:
    before = node.parent[node.parent.index(node) - 1]
    while isinstance(before, nodes.section):
        before = before[-1]
    return before


def _lines_needed(section: nodes.section) -> int:
    """For the heading, any headings straight below it, and the start of the text."""
    for part in section[1:]:
        if isinstance(part, nodes.section):
            return HEADING_LINES + _lines_needed(part)
        # A title that is repeated, as "Solution" is, gets a message that is not shown.
        if isinstance(part, nodes.raw | nodes.Invisible | nodes.system_message):
            continue
        for kind, lines in OPENING_LINES.items():
            if isinstance(part, kind):
                return HEADING_LINES + lines
    return HEADING_LINES


def _need_lines(lines: int, before: nodes.Element) -> None:
    """Start a new page here, unless this one has room for so many lines."""
    siblings = before.parent
    siblings.insert(siblings.index(before), tex(rf"\needlines{{{lines}}}"))


def _keep_whole(part: nodes.Element) -> None:
    _replace(part, [tex(r"\wholebox\bgroup"), part, tex(r"\egroup")])


def _replace(node: nodes.Element, parts: list[nodes.Node]) -> None:
    """Unlike `replace_self`, this does not hand the node's ids to the first part."""
    position = node.parent.index(node)
    node.parent[position : position + 1] = parts
