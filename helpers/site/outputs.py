"""The outputs that a notebook's run has left, with the metadata of figures/built.py."""

import json
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

Output = dict[str, Any]


def was_run(app: Sphinx, page: str) -> bool:
    return page in vars(app.env)["output_files"]  # which execution.py fills


def read(file: Path) -> list[list[Output]]:
    """The outputs of each code cell."""
    return json.loads(file.read_bytes())


def of_page(app: Sphinx, page: str) -> list[list[Output]]:
    """The outputs of each code cell, or nothing if the page was not run."""
    return read(vars(app.env)["output_files"][page]) if was_run(app, page) else []


def marked(outputs: list[Output], key: str) -> list[Output]:
    """Those whose metadata has this key, such as "explorer"."""
    return [output for output in outputs if key in output.get("metadata", {})]
