"""The links of a notebook that has left the book's folder."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from sphinx.application import Sphinx

from helpers.figures.controls import describe
from helpers.site import outputs, places, settings


class Links:
    """Rewrites the links of one page, from its top to its foot."""

    def __init__(self, app: Sphinx, page: str) -> None:
        self._app = app
        self._page = page
        # A page's outputs are megabytes, so each is read once, not for every link.
        self._explorers = cache(lambda name: list(_explorers_by_cell(app, name)))
        self._code_cells = iter(self._explorers(page))
        self._explorers_above = 0

    def pass_code_cell(self) -> None:
        """Keep count of the explorers, since a link sets the nearest one above it."""
        self._explorers_above += len(next(self._code_cells, []))

    def rewrite(self, text: str, address: str) -> str:
        """Markdown to stand in place of `[text](address)`."""
        if urlsplit(address).scheme:
            return f"[{text}]({address})"
        page, fragment = self._target(address)
        if page not in self._app.env.found_docs:
            return f"{text} (`{unquote(address)}`)"  # some file of the book
        if fragment.startswith("set?"):
            return self._to_setting(text, page, fragment)
        return self._to_place(text, page, fragment)

    def _target(self, address: str) -> tuple[str, str]:
        """The page that an address or a label leads to, and what follows its #."""
        env = self._app.env
        label = address.removeprefix("#")
        if label in getattr(env, "proof_list", {}):
            return vars(env)["proof_list"][label]["docname"], label
        if label in env.domaindata["std"]["anonlabels"]:
            return env.domaindata["std"]["anonlabels"][label]
        path, _, fragment = address.partition("#")
        if not path:
            return self._page, fragment
        file = posixpath.join(posixpath.dirname(self._page), unquote(path))
        file = posixpath.normpath(file).lstrip("/")
        return re.sub(r"\.(ipynb|md|rst)$", "", file), fragment

    def _to_place(self, text: str, page: str, fragment: str) -> str:
        """No one address of a cell works in every editor, so the place is named."""
        anchor = fragment.removeprefix("cell-id=")
        place = places.of_cell(self._app, page, anchor)
        box = places.box_name(self._app, page, place.box if place.box else anchor)
        title = self._title(page)
        if published := self._published(page, anchor):
            return f"[{text or box or title}]({published})"
        if page == self._page:
            name = box or (f"“{place.section}”" if place.section else "")
        else:
            name = f"{box}, in *{title}*" if box else f"*{title}*"
        if not text or text.strip("*") == name.strip("*"):
            return name
        return f"{text} (see {name})" if name else text

    def _to_setting(self, text: str, page: str, fragment: str) -> str:
        query = fragment.removeprefix("set?")
        nearest = max(self._explorers_above, 1) if page == self._page else 1
        number, words = _in_words(self._explorers(page), query, nearest)
        words = _as_text(words)
        explorer = "the explorer" if number == nearest else f"explorer {number}"
        if page != self._page:
            words = f"{explorer} of *{self._title(page)}*, with {words}"
            published = self._published(page, fragment)
            link = f"[{text}]({published})" if published else text
            return f"{link} ({words})"
        if number != nearest:
            words = f"{explorer}, with {words}"
        # The explorer itself follows this link, in any Jupyter and with no extension.
        return f"[{text}](#{fragment}) ({words})"

    def _title(self, page: str) -> str:
        return places.as_markdown(self._app.env.titles[page])

    def _published(self, page: str, fragment: str) -> str:
        """The address of another page, if the site's is known."""
        site = self._app.config.html_baseurl
        if not site or page == self._page:
            return ""
        address = quote(site, safe=":/%~") + self._app.builder.get_target_uri(page)
        return f"{address}#{fragment}" if fragment else address


def _explorers_by_cell(app: Sphinx, page: str) -> Iterator[list[Any]]:
    """For each code cell, what its explorers say of themselves in their metadata."""
    for cell in outputs.of_page(app, page):
        explorers = outputs.marked(cell, "explorer")
        yield [output["metadata"]["explorer"] for output in explorers]


def _in_words(by_cell: list[list[Any]], query: str, nearest: int) -> tuple[int, str]:
    """The number of the explorer that a link sets, and the value of each control."""
    explorers = [about for cell in by_cell for about in cell]
    captions = [about["captions"] for about in explorers]
    try:
        number, linked = settings.read_query(query, captions, nearest)
    except ValueError:  # the page was not run, or else the site's build complains
        typed = [f"{name} = {value}" for name, value in parse_qsl(query)]
        return nearest, ", ".join(typed).replace("_", " ")
    about = explorers[number - 1]
    stops = about["start"] | linked  # a control that is left out goes to its start
    words = describe(about["labels"], about["captions"].values(), tuple(stops.values()))
    return number, words


def _as_text(words: str) -> str:
    """Escape what Markdown would take for markup."""
    return re.sub(r"[\\`*_$<&|\[\]]", r"\\\g<0>", words)
