"""The wheel that a published site serves, packed from the `helpers` that is running.

The book may be built from an installed wheel, with no checkout and no build tool. So
the files are zipped here, in the layout that pyproject.toml gives to a wheel.
"""

import base64
import hashlib
import io
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from helpers.site import sources

PROJECT = "how-sgd-converges"
DESCRIPTION = (
    "Wheel-Version: 1.0\n"
    "Generator: sgd-book\n"
    "Root-Is-Purelib: true\n"
    "Tag: py3-none-any\n"
)


def _stem() -> str:
    return f"{PROJECT.replace('-', '_')}-{distribution(PROJECT).version}"


def name() -> str:
    return f"{_stem()}-py3-none-any.whl"


def contents() -> bytes:
    """The wheel. It holds no dates, so the same files always give the same bytes."""
    members = _files() | _metadata()
    record = f"{_stem()}.dist-info/RECORD"
    lines = [_record_line(path, data) for path, data in members.items()]
    members[record] = "\n".join([*lines, f"{record},,"]).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in members.items():
            member = zipfile.ZipInfo(path)
            member.external_attr = 0o100644 << 16  # a file that all may read
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _files() -> dict[str, bytes]:
    """The contents of the files to install, by their paths in the wheel."""
    book = sources.sources_folder()
    lab_extensions = f"{_stem()}.data/data/share/jupyter/labextensions"
    folders: dict[str, Path] = {
        "helpers": sources.PACKAGE,
        f"{sources.FOLDER_IN_WHEEL}/book": book / "book",
        lab_extensions: sources.PACKAGE / "site" / "lab",
    }
    files = {
        f"{prefix}/{file.as_posix()}": (folder / file).read_bytes()
        for prefix, folder in folders.items()
        for file in sources.visible_files(folder)
        if "__pycache__" not in file.parts
    }
    for setting in sources.SETTINGS:
        files[f"{sources.FOLDER_IN_WHEEL}/{setting}"] = (book / setting).read_bytes()
    return files


def _metadata() -> dict[str, bytes]:
    installed = distribution(PROJECT)
    texts = {
        "METADATA": installed.read_text("METADATA"),
        "entry_points.txt": installed.read_text("entry_points.txt"),
        "WHEEL": DESCRIPTION,
    }
    return {
        f"{_stem()}.dist-info/{file}": str(text).encode()
        for file, text in texts.items()
    }


def _record_line(path: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
    return f'"{path}",sha256={digest.decode()},{len(data)}'
