"""The build can be trusted. Each test builds a tiny book with the real settings."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from helpers.site.paper import missing_packages

ROOT = Path(__file__).parents[2]
KERNEL = {"display_name": "Python 3", "language": "python"}
EXPLORER = """import helpers
helpers.explore(lambda size: helpers.figure()[0], alt="Empty axes", size=[1, 2])"""


def text_notebook(code, kernel):
    return (
        "---\nfile_format: mystnb\n"
        f"kernelspec: {{name: {kernel}, display_name: Python}}\n---\n"
        f"# Text\n\n```{{code-cell}}\n{code}\n```\n"
    )


@pytest.fixture
def build(tmp_path):
    """Build a page with this prose and code, using a copy of the helpers."""
    shutil.copy(ROOT / "_config.yml", tmp_path)
    shutil.copytree(ROOT / "helpers", tmp_path / "helpers")
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: page\n")

    def run(
        prose="",
        code="pass",
        options=(),
        action="build",
        start=subprocess.run,
        kernel="python3",
        **metadata,
    ):
        cells = [
            new_markdown_cell("# Page", id="title"),  # or each build has other TeX
            new_markdown_cell(prose, id="sec-sums"),
            new_code_cell(code, metadata=metadata, id="checks-part-lemma-1-2"),
        ]
        about = {"kernelspec": {"name": kernel, **KERNEL}}
        notebook = new_notebook(cells=cells, metadata=about)
        nbformat.write(notebook, tmp_path / "page.ipynb")
        return start(
            [sys.executable, "-m", "helpers.site.command", action, ".", *options],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return run


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"prose": "{ref}`text <nowhere>`"}, "nowhere"),
        ({"prose": "{prf:ref}`text <thm-nowhere>`"}, "thm-nowhere"),
        ({"prose": "[text](page.ipynb#cell-id=nowhere)"}, "nowhere"),
        ({"code": "assert 1 + 1 == 3"}, "AssertionError"),
        ({"code": "import warnings; warnings.warn('careful')"}, "stderr"),
    ],
)
def test_a_fault_fails_the_build_twice(build, fault, message):
    for _ in range(2):
        result = build(**fault)
        assert result.returncode != 0 and message in result.stdout


@pytest.mark.parametrize("mode", ["force", "cache"])  # readers' copies say cache
def test_a_build_shows_what_a_fresh_run_gives(build, tmp_path, mode):
    config = tmp_path / "_config.yml"
    config.write_text(
        config.read_text().replace("notebooks: force", f"notebooks: {mode}")
    )
    code = "import mine\nprint('total', mine.offset + int(open('data.csv').read()))"
    (tmp_path / "_toc.yml").write_text(
        "format: jb-book\nroot: page\nchapters:\n- file: text\n"
    )
    (tmp_path / "text.md").write_text(text_notebook(code, kernel="python3"))
    for datum, offset in [(1, 10), (2, 300)]:
        (tmp_path / "data.csv").write_text(str(datum))
        (tmp_path / "mine.py").write_text(f"offset = {offset}")
        assert (result := build(code=code)).returncode == 0, result.stdout
        for page in ("page.html", "text.html"):
            html = (tmp_path / "_build/html" / page).read_text(encoding="utf-8")
            assert f"total {datum + offset}" in html


def test_a_draft_runs_only_changed_code(build, tmp_path, monkeypatch):
    def runs(prose, code="open('runs.txt', 'a').write('x')"):
        assert (result := build(prose, code)).returncode == 0, result.stdout
        assert prose in (tmp_path / "_build/html/page.html").read_text(encoding="utf-8")
        return (tmp_path / "runs.txt").read_text()

    monkeypatch.setenv("SGD_BOOK_REUSE", "1")
    assert runs("First words") == runs("Second thoughts") == "x"
    assert runs("Second thoughts", "open('runs.txt', 'a').write('y')") == "xy"
    assert len(list((tmp_path / "_build/executed").iterdir())) == 1


@pytest.mark.skipif(bool(missing_packages()), reason="needs TeX")
def test_the_pdfs_and_their_site_share_one_run_and_a_later_site_drops_them(
    build, tmp_path
):
    code, site = "open('runs.txt', 'a').write('x')", tmp_path / "_build/html"
    for action, runs, offered in [("build", 1, 0), ("pdf", 2, 2), ("build", 3, 0)]:
        assert (result := build(code=code, action=action)).returncode == 0, (
            result.stdout
        )
        assert len((tmp_path / "runs.txt").read_text()) == runs
        page = (site / "page.html").read_text(encoding="utf-8")
        assert len(list(site.glob("*.pdf"))) == page.count('.pdf"') == offered
    assert len(list((tmp_path / "_build/pdf").iterdir())) == 2


def test_ctrl_c_stops_a_cell_that_ignores_it_and_leaves_no_process(build, tmp_path):
    def start(command, **options):  # a background job inherits an ignored Ctrl-C
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        return subprocess.Popen(command, preexec_fn=heed, **options)

    code = "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
    command = build(
        code=code + "open('started', 'w').close()\ntime.sleep(600)", start=start
    )
    try:
        while not (tmp_path / "started").exists():
            assert command.poll() is None, command.stdout.read()
            time.sleep(0.1)
        kernels = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(signal.SIGINT)
        output = command.communicate(timeout=60)[0]
    finally:
        command.kill()
    assert (
        command.returncode != 0
        and "Interrupted" in output
        and "Traceback" not in output
    )
    assert kernels and not any(kernel.is_running() for kernel in kernels)


def test_a_link_to_a_setting_that_does_not_exist_fails_the_build(build, tmp_path):
    faults = {
        "#set?size=3": "size does not offer 3",
        "#set?weight=1": "there is no control weight",
        "#set?size=1&explorer=2": "there is no explorer 2",
        "other.md#set?size=1": "there is no explorer 1",
    }
    (tmp_path / "_toc.yml").write_text(
        "format: jb-book\nroot: page\nchapters:\n- file: other\n"
    )
    (tmp_path / "other.md").write_text("# Other\n\n[a](page.ipynb#set?size=7)")
    result = build(
        " ".join(f"[a]({link})" for link in [*faults, "#set?size=2.0"]), EXPLORER
    )
    assert result.returncode != 0 and result.stdout.count("WARNING") == len(faults) + 1
    assert all(
        message in result.stdout for message in [*faults.values(), "does not offer 7"]
    )
    assert "other.md:3: WARNING" in result.stdout


def test_the_index_links_to_the_derivation_and_the_check(build, tmp_path):
    (tmp_path / "_toc.yml").write_text(
        "format: jb-book\nroot: index\nchapters:\n- file: page\n"
    )
    (tmp_path / "index.md").write_text("# Index\n\n% results: part\n")
    result = build(
        "(sec-sums)=\n## Sums",
        tags=["checks-part-lemma-1.2"],
        results={"part-lemma-1.2": {"title": "Sums add", "derivation": "sec-sums"}},
    )
    assert result.returncode == 0, result.stdout
    index = (tmp_path / "_build/html/index.html").read_text(encoding="utf-8")
    page = (tmp_path / "_build/html/page.html").read_text(encoding="utf-8")
    assert "<strong>Lemma 1.2.</strong> Sums add" in index
    for anchor in ("sec-sums", "checks-part-lemma-1-2"):
        assert f'href="page.html#{anchor}"' in index and f'id="{anchor}"' in page


def test_a_failure_ends_with_the_notebook_the_cell_and_the_assertion(build):
    result = build(code="from helpers import *\ncheck_equal('Sums', 1 + 1, 3)")
    where, line, cause = result.stdout.strip().splitlines()[-3:]
    assert "page.ipynb, cell 3" in where and "check_equal('Sums'" in line
    assert "Sums: fails" in cause and "Traceback" not in result.stdout


def test_a_build_deletes_only_what_it_made(build, tmp_path):
    home, toc = tmp_path / "_build/home", tmp_path / "_toc.yml"
    mine = [home / "executed/thesis/one.tex", home / "public_html/cv.html"]
    mine += [
        tmp_path / "_build/executed" / name for name in (".DS_Store", "notes/one.txt")
    ]
    for file in mine:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    (tmp_path / "_build/html").symlink_to(home / "public_html")
    (tmp_path / "old.md").write_text("# Old\n")
    toc.write_text("format: jb-book\nroot: page\nchapters:\n- file: old\n")
    assert build().returncode == 0 and (home / "public_html/old.html").exists()
    (tmp_path / "old.md").unlink()
    toc.write_text("format: jb-book\nroot: page\n")
    assert build(code="1").returncode == 0 and not list(home.rglob("old.*"))
    assert all(file.read_text() == "mine" for file in mine)
    assert {path.name for path in home.iterdir()} == {"executed", "public_html"}


def test_a_site_built_elsewhere_and_for_a_repository(build, tmp_path, monkeypatch):
    monkeypatch.setenv("SGD_BOOK_REPOSITORY", "https://github.com/OWNER/NAME")
    result = build(options=["--path-output", "_build/elsewhere"])
    index = Path(result.stdout.splitlines()[-1].removeprefix("Open "))
    assert (
        index == tmp_path / "_build/elsewhere/_build/html/index.html" and index.exists()
    )
    page = index.with_name("page.html").read_text(encoding="utf-8")
    assert (
        "mybinder.org/v2/gh/OWNER/NAME/main" in page
        and "NAME/blob/main/page.ipynb" in page
    )


@pytest.mark.parametrize("name", ["page.ipynb", "text.md"])
def test_an_unknown_kernel_is_named_before_anything_runs(build, tmp_path, name):
    kernels = {"page.ipynb": "python3", "text.md": "python3", name: "conda-env-mine"}
    code = "open('ran', 'w').close()"
    (tmp_path / "_toc.yml").write_text(
        "format: jb-book\nroot: page\nchapters:\n- file: text\n"
    )
    (tmp_path / "text.md").write_text(text_notebook(code, kernels["text.md"]))
    result = build(code=code, kernel=kernels["page.ipynb"])
    fault, remedy = result.stdout.strip().splitlines()[-2:]
    assert name in fault and "conda-env-mine" in fault and '"python3"' in remedy
    assert result.returncode != 0 and "Traceback" not in result.stdout
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(bool(missing_packages()), reason="needs TeX")
def test_tex_tries_again_once_what_it_lacked_is_installed(build, tmp_path, monkeypatch):
    monkeypatch.setenv("SGD_BOOK_REUSE", "1")
    monkeypatch.setenv("TEXFONTS", f"{tmp_path / 'fonts'}:")
    (tmp_path / "latexmkrc").write_text("$out_dir = 'elsewhere';")  # the reader's own
    monkeypatch.setenv("LATEXMKRCSYS", str(tmp_path / "latexmkrc"))
    preamble = tmp_path / "helpers/site/paper/tex/book-preamble.tex"
    preamble.write_bytes(rb"\font\late=latefont " + preamble.read_bytes())
    result = build(action="pdf")
    assert result.returncode != 0 and "TeX failed" in result.stdout
    font = subprocess.check_output(["kpsewhich", "pzdr.tfm"], text=True).strip()
    (tmp_path / "fonts").mkdir()
    shutil.copy(font, tmp_path / "fonts/latefont.tfm")
    result = build(action="pdf")
    assert result.returncode == 0, result.stdout


def test_a_kernel_sweeps_seldom_and_ends_with_its_files_written(build, tmp_path):
    code = (
        "import gc\nassert gc.get_threshold()[0] >= 10_000\n"
        "left_open = open('notes', 'w')\nleft_open.write('kept')"
    )
    assert (result := build(code=code)).returncode == 0, result.stdout
    assert (tmp_path / "notes").read_text() == "kept"


def test_an_address_that_is_not_one_is_refused(build, monkeypatch):
    monkeypatch.setenv("SGD_BOOK_ADDRESS", "example.org/book")
    result = build()
    assert result.returncode != 0 and "must start with https://" in result.stdout


def test_jupyter_books_own_command_runs_an_unchanged_page_again(build, tmp_path):
    (tmp_path / "data.txt").write_text("early")
    assert build(code="print(open('data.txt').read())").returncode == 0
    (tmp_path / "data.txt").write_text("afterwards")
    command = [Path(sys.executable).with_name("jupyter-book"), "build", "."]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert "afterwards" in (tmp_path / "_build/html/page.html").read_text("utf-8")


def test_a_draft_reuses_no_outputs_of_another_version(build, tmp_path, monkeypatch):
    monkeypatch.setenv("SGD_BOOK_REUSE", "1")
    code = "open('runs.txt', 'a').write('x')"
    assert build(code=code).returncode == 0
    install = tmp_path / "how_sgd_converges-9.0.dist-info"
    install.mkdir()
    (install / "METADATA").write_text("Name: how-sgd-converges\nVersion: 9.0\n")
    assert build(code=code).returncode == 0
    assert (tmp_path / "runs.txt").read_text() == "xx"


DIES_ONCE = """import os
if not os.path.exists("died"):
    os.mkdir("died")
    raise OSError("Address already in use")
from ipykernel import kernelapp
kernelapp.launch_new_instance()"""


def test_a_kernel_that_dies_as_it_starts_is_started_again(build, tmp_path):
    (tmp_path / "ipykernel_launcher.py").write_text(DIES_ONCE)
    done = build(code="open('runs.txt', 'a').write('x')")
    assert done.returncode == 0 and "Traceback" not in done.stdout
    assert (tmp_path / "died").exists()
    assert (tmp_path / "runs.txt").read_text() == "x"


def test_a_kernel_that_dies_in_a_cell_is_not(build, tmp_path):
    code = "import os\nos.mkdir('ran')\nos._exit(1)"
    assert "Kernel died" in build(code=code).stdout.splitlines()[-1]


SMALL_REPAIRS = {
    "a formula keeps its comma": "</span>,</span> then",
    "a proof folds under its title": "<summary>Proof</summary>",
    "a check of an answer has its own prompt": "Show how the notebook checks",
    "a check is marked": " check docutils",
    "a check's tag is a label": 'href="#checks-sum"',
    "a line that is printed in two pieces is one": "one line",
}


def test_the_small_repairs_to_a_page(build, tmp_path):
    prose = (
        "First $x$, then {ref}`the check <checks-sum>`.\n\n"
        ":::{prf:proof}\n:class: dropdown\nClear.\n:::\n\n"
    )
    code = (
        "import time\nprint('one', end=' ', flush=True)\ntime.sleep(0.3)\nprint('line')"
    )
    result = build(prose, code, tags=["checks-sum", "answer-check", "hide-input"])
    page = (tmp_path / "_build/html/page.html").read_text(encoding="utf-8")
    article = page.partition("<article")[2]
    assert [name for name, html in SMALL_REPAIRS.items() if html not in article] == []
    assert result.returncode == 0, result.stdout


QUOTED = """LeastSquares random_problem step_sizes visit_order log_steps sgd kaczmarz
sample_runs exact_moments moment_bound first_small_step stability_threshold noise_floor
adaptive_sgd invert random_matrix generic_start to_mp digits observed_orders explore
use_style figure legend shades clipped"""


def test_a_page_may_quote_the_docstrings_that_the_first_edition_does(build, tmp_path):
    config = tmp_path / "_config.yml"
    ours = "      - helpers.site\n"
    more = "      - sphinx.ext.autodoc\n      - sphinx.ext.napoleon\n"
    more += f"{ours}    autodoc_typehints: none\n    default_role: literal\n"
    more += "    napoleon_use_ivar: true\n"
    config.write_text(config.read_text().replace(ours, more))
    members = ", ".join(QUOTED.split())
    directive = f".. automodule:: helpers\n   :members: {members}"
    result = build(f"```{{eval-rst}}\n{directive}\n```")
    assert result.returncode == 0, result.stdout
    assert "noise_floor" in (tmp_path / "_build/html/page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import time; time.sleep(600)", ["cell 3:\n    import time", "timed out"]),
        (EXPLORER.replace("helpers.figure()[0]", "1 / 0"), ["explorer at {'size': 1}"]),
    ],
    ids=["a cell never ends", "an explorer fails"],
)
def test_other_failures_end_with_their_cause(build, tmp_path, code, words):
    if "sleep" in code:
        config = tmp_path / "_config.yml"
        config.write_text(config.read_text().replace("timeout: 900", "timeout: 2"))
    result = build(code=code)
    assert result.returncode != 0 and "Traceback" not in result.stdout
    assert all(word in result.stdout for word in words), result.stdout


@pytest.mark.parametrize(
    ("setting", "runs"),
    [('execute_notebooks: "off"', False), ("allow_errors: true", True)],
)
def test_a_readers_settings_for_running_are_heeded(build, tmp_path, setting, runs):
    config = tmp_path / "_config.yml"
    config.write_text(config.read_text().replace("execute_notebooks: force", setting))
    result = build(code="open('ran', 'w').close()\n1 / 0")
    assert result.returncode == 0, result.stdout
    assert (tmp_path / "ran").exists() == runs


def test_a_table_of_contents_that_cannot_be_read_is_named(build, tmp_path):
    (tmp_path / "_toc.yml").write_text("format: jb-book\nchapters: 5\n")
    result = build()
    assert result.returncode != 0 and "Table of Contents" in result.stdout


def test_a_failure_starts_no_further_notebook(build, tmp_path):
    names = [f"z{number}" for number in range(12)]
    toc = "".join(f"- file: {name}\n" for name in names)
    (tmp_path / "_toc.yml").write_text(f"format: jb-book\nroot: page\nchapters:\n{toc}")
    for name in names:
        slow = new_code_cell("import time; time.sleep(600)")
        nbformat.write(new_notebook(cells=[slow]), tmp_path / f"{name}.ipynb")
    (tmp_path / "ipykernel_launcher.py").write_text(COUNTS_STARTS)
    assert "ZeroDivisionError" in build(code="1 / 0").stdout
    assert len((tmp_path / "starts").read_text()) < len(names)


COUNTS_STARTS = """open("starts", "a").write("x")
from ipykernel import kernelapp
kernelapp.launch_new_instance()"""


def test_another_sphinx_site_in_the_same_folder_keeps_its_pages(build, tmp_path):
    site = tmp_path / "_build/html"
    site.mkdir(parents=True)
    (site / "thesis.html").write_text("mine")
    index = '{"docnames": ["thesis"], "filenames": ["thesis.md"]}'
    (site / "searchindex.js").write_text(f"Search.setIndex({index})")
    build()
    assert (site / "page.html").exists() and (site / "thesis.html").exists()


def test_a_page_that_has_lost_its_exercises_offers_none(build, tmp_path):
    unsolved = tmp_path / "_build/html/_sources/page-without-solutions.ipynb"
    assert build(":::{exercise}\nTry.\n:::").returncode == 0 and unsolved.exists()
    assert build().returncode == 0 and not unsolved.exists()
