"""Links that set an explorer: `#set?name=value`, alone or after another page's name.

`collect` marks them while a page is read, and records the page's explorers. `resolve`
checks them once every page is read, and writes each value as its control shows it. So
the page's script only has to compare captions.
"""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

from helpers.figures.controls import find_stop
from helpers.site import outputs

Captions = dict[str, list[str]]  # of each control of one explorer


class Setting(NamedTuple):
    """What a link asks for. The link's node holds it, under "setting"."""

    page: str
    default: int  # the explorer that it sets unless it names one, counted from 1
    query: str


def explorers_in(app: Sphinx, doctree: nodes.document) -> dict[nodes.Node, Any]:
    """Each explorer's node, in order, with what figures/built.py says about it."""
    by_html = {
        output["data"]["text/html"]: output["metadata"]["explorer"]
        for cell in outputs.of_page(app, app.env.docname)
        for output in outputs.marked(cell, "explorer")
    }
    return {
        node: by_html[node.astext()]
        for node in doctree.findall(nodes.raw)
        if node.astext() in by_html
    }


def links_in(doctree: nodes.document) -> list[nodes.reference]:
    """The links that `collect` has marked."""
    return [link for link in doctree.findall(nodes.reference) if "setting" in link]


def collect(app: Sphinx, doctree: nodes.document) -> None:
    """Record the page's explorers, and mark each link with its `Setting`."""
    about = explorers_in(app, doctree)
    above: list[Captions] = []
    for node in list(doctree.findall(nodes.Element)):
        if node in about:
            above.append(about[node]["captions"])
        elif isinstance(node, pending_xref):
            _mark(node, app.env.docname, nearest=max(len(above), 1))
    app.env.metadata[app.env.docname]["explorers"] = above


def _mark(node: Any, this_page: str, nearest: int) -> None:
    """If it links to a setting, take it from MyST, which would look for a heading."""
    if node.get("reftargetid"):
        page = node["reftarget"]
        target = node["reftargetid"]
    else:
        page = this_page
        target = node["reftarget"].lstrip("#")
    if not target.startswith("set?"):
        return
    default = nearest if page == this_page else 1
    link = nodes.reference("", "", *node[0].children, classes=["setting"])
    link["setting"] = Setting(page, default, target.removeprefix("set?"))
    link.source = node.source
    link.line = node.line
    node.replace_self(link)


def resolve(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Give each link an address that works in a new tab. A wrong link is a warning."""
    for link in links_in(doctree):
        page, default, query = link["setting"]
        if app.builder.format == "latex" or not _has_known_explorers(app, page):
            link.replace_self(nodes.inline("", "", *link.children))
            continue
        explorers = app.env.metadata[page].get("explorers", [])
        try:
            query = as_shown(query, explorers, default)
        except ValueError as error:
            message = f"link to {page}#set?{query}: {error}"
            getLogger(__name__).warning(message, location=link)
        link["refuri"] = f"{app.builder.get_relative_uri(docname, page)}#set?{query}"
        link["internal"] = True


def _has_known_explorers(app: Sphinx, page: str) -> bool:
    """A notebook's are known once it has run. A page of Markdown has none."""
    is_markdown = Path(app.env.doc2path(page)).suffix == ".md"
    return is_markdown or outputs.was_run(app, page)


def read_query(
    query: str, explorers: list[Captions], default: int
) -> tuple[int, dict[str, int]]:
    """The number of a link's explorer, and the stop of each control that it names."""
    values = dict(parse_qsl(query, keep_blank_values=True))
    number = values.pop("explorer", str(default))
    if not number.isdecimal() or not 1 <= int(number) <= len(explorers):
        raise ValueError(
            f"there is no explorer {number}; the page has {len(explorers)}"
        )
    captions = explorers[int(number) - 1]
    stops = {}
    for name, text in values.items():
        if name not in captions:
            raise ValueError(f"there is no control {name}, only {', '.join(captions)}")
        stop = find_stop(captions[name], text)
        if stop is None:
            offered = "; ".join(captions[name])
            raise ValueError(f"{name} does not offer {text}, only {offered}")
        stops[name] = stop
    return int(number), stops


def as_shown(query: str, explorers: list[Captions], default: int) -> str:
    """The query with its controls' own captions, naming any explorer but the first."""
    number, stops = read_query(query, explorers, default)
    captions = explorers[number - 1]
    values = {name: captions[name][stop] for name, stop in stops.items()}
    if number > 1:
        values["explorer"] = str(number)
    return urlencode(values)
