"""Link targets for tagged cells, and the Index of results that is made from their tags."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

TAG_CLASSES = {"checks-": "check", "counterexample-": "counterexample"}
PLACEHOLDER = re.compile(r"^% results: (\w+)$", re.MULTILINE)
NUMBERED = re.compile(r"\w+-(equation|proposition|lemma|theorem|corollary|figure)-(\d[\w.]*)")


def add_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """Make each `checks-` or `counterexample-` tag a label that {ref} can link to."""
    labels = app.env.domaindata["std"]["anonlabels"]
    for cell in doctree.findall(nodes.container):
        for tag in cell.get("cell_metadata", {}).get("tags", []):
            for prefix, css_class in TAG_CLASSES.items():
                if tag.startswith(prefix):
                    cell["classes"].append(css_class)
                    if tag not in labels:  # several cells may check one result: link to the first
                        cell["ids"].append(nodes.make_id(tag))
                        labels[tag] = (app.env.docname, nodes.make_id(tag))


def fill_index(app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace each line `% results: PART` with a table of the results whose ids start so."""
    source[0] = PLACEHOLDER.sub(lambda match: _table(app, match[1]), source[0])


def _table(app: Sphinx, part: str) -> str:
    rows = {}
    for name, about in _tagged_results(app):
        if name.startswith(f"{part}-"):
            numbered = NUMBERED.fullmatch(name)
            number = f"**{numbered[1].title()} {numbered[2]}.** " if numbered else ""
            role = "ref" if about["derivation"].startswith("sec-") else "prf:ref"
            rows[name] = (
                f"| {number}{about['title']} | {{{role}}}`derivation <{about['derivation']}>` "
                f"| {{ref}}`check <checks-{name}>` |"
            )
    return "\n".join(["| Result | Read | Run |", "|---|---|---|", *rows.values()])


def _tagged_results(app: Sphinx) -> Iterator[tuple[str, dict[str, str]]]:
    """Each result's id and description, in the order of the book."""
    toc = (Path(app.srcdir) / "_toc.yml").read_text(encoding="utf-8")
    for page in re.findall(r"(?:root|file): (\S+)", toc):
        path = Path(app.srcdir) / f"{page}.ipynb"
        if not path.exists():
            continue
        described: dict[str, dict[str, str]] = {}
        for cell in json.loads(path.read_bytes())["cells"]:
            described |= cell["metadata"].get("results", {})
            for tag in cell["metadata"].get("tags", []):
                if tag.startswith("checks-"):
                    name = tag.removeprefix("checks-")
                    if name not in described:
                        raise ExtensionError(f"{page}: {name} has no entry in `results` metadata")
                    yield name, described[name]
