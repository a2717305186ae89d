"""The code in the README and the manual runs, in a temporary folder with a copy of examples/.

Fences marked python, pycon and shell are run in the page's order. A shell fence holds graphage
commands only. A bash fence is not run, but the scripts that it names must exist.
"""

import contextlib
import doctest
import io
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

from graphage.cli import main

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_shell(code):
    for line in code.replace("\\\n", " ").splitlines():
        if not (words := shlex.split(line, comments=True)):
            continue
        assert words[0] == "graphage", f"only graphage is run; put {line!r} in a bash fence"
        output = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with contextlib.redirect_stdout(output):
            assert main(words[1:-2] if ">" in words else words[1:]) == 0, line
        if ">" in words:
            Path(words[-1]).write_bytes(output.buffer.getvalue())


def run_session(code, namespace, page, line):
    session = doctest.DocTestParser().get_doctest(code, namespace, page.name, str(page), line)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(session, clear_globs=False).failed
    namespace.update(session.globs)


@each_page
@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
def test_the_code_runs(page, tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for fence in FENCE.finditer(text):
        language, code = fence.groups()
        line = text.count("\n", 0, fence.start(2))
        if language == "python":
            exec(compile("\n" * line + code, str(page), "exec"), namespace)
        elif language == "pycon":
            run_session(code, namespace, page, line)
        elif language == "shell":
            run_shell(code)
    pyplot.close("all")


@each_page
def test_links_and_scripts_exist(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!\w+:|#)([^)#]+)", FENCE.sub("", text))
    scripts = re.findall(r"\b(?:verification|benchmarks|docs|examples)/[\w/]+\.py", text)
    paths = [page.parent / link for link in links] + [PROJECT / script for script in scripts]
    assert [str(path) for path in paths if not path.exists()] == []


def test_the_script_makes_every_example(tmp_path, monkeypatch):
    def contents(folder):
        return {path.name: path.read_text() for path in folder.glob("*.csv")}

    monkeypatch.setattr(sys, "argv", ["make.py", str(tmp_path)])
    runpy.run_path(str(PROJECT / "examples" / "make.py"), run_name="__main__")
    assert contents(tmp_path) == contents(PROJECT / "examples")
