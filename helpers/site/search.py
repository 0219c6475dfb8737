"""The index that static/search.js searches: the book as passages of plain sentences.

Sphinx's own search fetches its excerpts, which a page opened from file:// may not do.
So `collect` cuts each page into passages as Sphinx reads it, and `write_index` puts
them all into one script. A passage is a section, a statement, an exercise or a folded
proof, and a paragraph belongs to the smallest passage around it. A result of a paper
whose number is in no title gets a passage too, so that the number finds it.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.utils.math import tex2unichar
from sphinx.application import Sphinx

from helpers.site.results import results_of

# The character for a TeX command, such as α for alpha.
SYMBOLS = {
    **tex2unichar.mathalpha,
    **tex2unichar.mathbin,
    **tex2unichar.mathord,
    **tex2unichar.mathrel,
}
# The superscripts and subscripts that have a character of their own.
SCRIPTS = {
    "^": dict(zip("0123⊤", "⁰¹²³ᵀ", strict=True)),
    "_": dict(zip("0123ijkℓ*", "₀₁₂₃ᵢⱼₖₗ*", strict=True)),
}
LEFT_OUT = "…"


@dataclass
class Passage:
    anchor: str
    title: str
    box: str = ""  # the id of the box whose number belongs in the title
    paragraphs: list[str] = field(default_factory=list)


def _plain_formula(tex: str) -> str:
    """The formula in plain characters, if it is simple enough."""
    try:
        text = re.sub(r"\\([a-zA-Z]+)", lambda found: SYMBOLS[found[1]], tex)
        text = re.sub(r"([_^])(.)", lambda found: SCRIPTS[found[1]][found[2]], text)
    except KeyError:
        return LEFT_OUT
    return LEFT_OUT if re.search(r"[\\{]", text) else text


def _plain(node: nodes.Node) -> str:
    if isinstance(node, nodes.math | nodes.math_block):
        return _plain_formula(node.astext())
    if node.children:
        return "".join(_plain(child) for child in node.children)
    return node.astext()


def _box_title(box: nodes.Element) -> str:
    """Such as "Lemma (Its name)" or "Exercise (Easy)". The number comes later."""
    if "realtype" in box:  # a statement, whose name is in brackets already
        return f"{box['realtype'].title()} {_plain(box[0]).strip()}".strip()
    kind, *names = [_plain(part) for part in box[0].children]
    return " ".join([kind, *(f"({name})" for name in names)])


def _parts(doctree: nodes.document) -> Iterator[tuple[nodes.Element, Passage]]:
    """Each part of the page that is a passage, and that passage, without its text."""
    subject = Passage("", "")  # the last heading or box, which a proof is a proof of
    for node in doctree.findall(nodes.Element):
        if isinstance(node, nodes.section):
            box = node.parent
            if isinstance(box, nodes.Admonition):  # it holds its text in a section
                subject = Passage(box["ids"][0], _box_title(box), box["ids"][0])
                yield box, subject
            else:
                subject = Passage(node["ids"][0], _plain(node[0]))
                yield node, subject
        elif isinstance(node, nodes.admonition) and "dropdown" in node["classes"]:
            # It needs an address of its own, or a link would not open it.
            title = f"{_plain(node[0])}: {subject.title}"
            yield node, Passage(doctree.set_id(node), title, subject.box)


def _passages(doctree: nodes.document) -> list[Passage]:
    passages = dict(_parts(doctree))
    for node in doctree.findall(nodes.Element):
        if not isinstance(node, nodes.paragraph | nodes.title):
            continue
        if isinstance(node, nodes.title) and node.parent in passages:
            continue  # the passage has it as its title
        part = node.parent
        while part is not None and part not in passages:
            part = part.parent
        if part is not None:
            passages[part].paragraphs.append(" ".join(_plain(node).split()))
    return list(passages.values())


def _untitled_results(notebook: Path, passages: list[Passage]) -> Iterator[Passage]:
    """The numbered results that no title calls, for example, "the paper's Lemma 2"."""
    titles = "\n".join(passage.title for passage in passages)
    for result in results_of(notebook):
        if not result.number:
            continue
        kind, number = result.number.split()
        # An equation's number is in brackets, and 2 is neither 2.1 nor 2a.
        mention = rf"paper['’]s {kind} \(?{re.escape(number)}(?!\.?\w)"
        if re.search(mention, titles, re.IGNORECASE):
            continue
        name = re.sub(r"\$(.*?)\$", lambda tex: _plain_formula(tex[1]), result.title)
        paper = result.name.partition("-")[0]
        yield Passage(
            anchor=result.derivation,
            title=f"{name}: the paper’s {result.number}",
            paragraphs=[f"{result.number} of the {paper} paper."],
        )


def collect(app: Sphinx, doctree: nodes.document) -> None:
    """Record the page's passages. Its folds must not have become <details> yet."""
    passages = _passages(doctree)
    source = Path(app.env.doc2path(app.env.docname))
    if source.suffix == ".ipynb":
        passages += list(_untitled_results(source, passages))
    app.env.metadata[app.env.docname]["passages"] = passages


def add_scripts(app: Sphinx, pagename: str, *_: Any) -> None:
    """Give the search page, and no other, the index and the script that reads it."""
    if pagename == "search":
        app.add_js_file("passages.js", loading_method="defer")
        app.add_js_file("search.js", loading_method="defer")


def _numbered_title(app: Sphinx, page: str, passage: Passage) -> str:
    """Sphinx numbers the boxes only after it has read every page."""
    for kind, numbers in app.env.toc_fignumbers.get(page, {}).items():
        if passage.box in numbers:
            word = kind.title()
            number = ".".join(str(part) for part in numbers[passage.box])
            return passage.title.replace(word, f"{word} {number}", 1)
    return passage.title


def write_index(app: Sphinx, failure: Exception | None) -> None:
    """Write every page's passages, once the site has been built."""
    if failure or app.builder.format != "html":
        return
    index = [
        {
            "href": f"{app.builder.get_target_uri(page)}#{passage.anchor}",
            "chapter": app.env.titles[page].astext(),
            "title": _numbered_title(app, page, passage),
            "paragraphs": passage.paragraphs,
        }
        for page in sorted(app.env.found_docs)
        for passage in app.env.metadata[page]["passages"]
    ]
    script = app.outdir / "_static/passages.js"
    script.write_text(f"const PASSAGES = {json.dumps(index)};")
