"""The Sphinx extension that makes the notebooks into a site, or into a PDF.

A build goes through these stages, and `setup` lists our work at each of them.

1. Every notebook is run (`execution`).
2. Each page is read. Its outputs and a marker for each cell are put into its source
   (`cells`), Sphinx parses that into a tree, and `_shape_page` changes the tree.
3. Sphinx numbers the boxes and resolves the links. Only now is every page known, so
   this is when `_finish_page` checks the links to settings and makes the downloads.
4. The pages are written, and then the index for the search.

`paper` does its own share of stages 2 and 3 when the builder is LaTeX.
"""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from helpers.site import (
    cells,
    downloads,
    execution,
    paper,
    places,
    results,
    search,
    settings,
    typography,
    website,
)
from helpers.site.paper import abridging, layout, panels, references, tables

# Sphinx calls the handlers of an event from the lowest priority to the highest. Its
# own and those of other extensions have 500, or nearly. No handler of ours depends on
# another's priority: where their order matters, one function calls them in turn.
BEFORE_OTHERS = 100
AFTER_OTHERS = 900


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", execution.configure)
    app.connect("config-inited", website.configure)
    # It replaces the options that Jupyter Book has set for LaTeX at this event.
    app.connect("config-inited", paper.configure, AFTER_OTHERS)
    app.connect("builder-inited", _copy_assets)

    app.connect("env-get-outdated", _read_everything)
    app.connect("env-before-read-docs", execution.run_notebooks)
    app.connect("env-before-read-docs", website.remove_stale_pages)
    app.connect("source-read", _prepare_source)
    # Sphinx lists a page's contents at this event, and must not list the folds.
    app.connect("doctree-read", _shape_page, BEFORE_OTHERS)
    app.connect("doctree-resolved", _finish_page)

    # The theme makes the menu of downloads at this event.
    app.connect("html-page-context", website.fill_menu, AFTER_OTHERS)
    app.connect("html-page-context", search.add_scripts)
    app.connect("build-finished", search.write_index)

    app.add_css_file("book.css")
    app.add_css_file("explorer.css")
    app.add_js_file("explorer.js")
    app.add_js_file("dock.js")
    app.add_js_file("settings.js")
    app.add_js_file("page.js")
    return {"parallel_read_safe": False}


def _is_paper(app: Sphinx) -> bool:
    return app.builder.format == "latex"


def _copy_assets(app: Sphinx) -> None:
    if _is_paper(app):
        paper.copy_assets(app)
    elif app.builder.format == "html":
        website.copy_assets(app)


def _read_everything(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> set[str]:
    """Sphinx would skip an unchanged page, with its new outputs and its warnings."""
    return env.found_docs


def _prepare_source(app: Sphinx, docname: str, source: list[str]) -> None:
    if not cells.is_notebook(app, docname):
        results.fill_index(app, docname, source)
        return
    notebook = cells.parse(source[0])
    if _is_paper(app):
        abridging.abridge(notebook)  # first, so that `prepare` marks what is left
    source[0] = cells.prepare(app, docname, notebook)


def _shape_page(app: Sphinx, doctree: nodes.document) -> None:
    results.add_anchors(app, doctree)
    typography.title_proofs(doctree)
    typography.name_contents(doctree)
    settings.collect(app, doctree)
    if _is_paper(app):
        panels.print_explorers(app, doctree)  # needs the links that `settings` marked
        abridging.drop_unprinted(doctree)  # once the explorers have been counted
        places.collect(app, doctree)  # of the cells that are left
        references.label_cells(app, doctree)  # uses up the markers that `places` reads
        layout.adjust_page(app, doctree)  # last, since it looks at what is adjacent
    else:
        search.collect(app, doctree)  # needs the titles and the ids from `typography`
        places.collect(app, doctree)
        cells.link_cells(app, doctree)  # uses up the markers, and folds the sections
        cells.fold_proofs(doctree)  # needs the titles from `typography`


def _finish_page(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if _is_paper(app):
        references.add_page_numbers(app, doctree)
        panels.letter_links(app, doctree, docname)
    settings.resolve(app, doctree, docname)  # on paper, those that got no letter
    typography.attach_punctuation(doctree)
    if _is_paper(app):
        # Both measure the text, with all that has been added to its links.
        layout.set_boxes(doctree)
        tables.fit(doctree)
    elif app.builder.format == "html":
        downloads.write(app, doctree, docname)
