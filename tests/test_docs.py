"""The manual: its examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
#: Commands that set up the project, test it or time it are not examples of using it.
SETTING_UP = re.compile(r"pip install|pytest|\.ci/run|benchmarks/")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_in_shell(commands):
    shell = f'threshlink() {{ python -m threshlink "$@"; }}\n{commands}'
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["bash", "-ec", shell], capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, f"{commands}\n{done.stderr}"
    return done.stdout + done.stderr


def squeezed(text):
    return " ".join(text.split())


@every_page
def test_the_examples_run_and_print_what_is_quoted(page, tmp_path, monkeypatch, capsys):
    """A ``text`` block that comes next after an example quotes its output, with ``...`` for what is left out."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names, printed = {"__name__": "example"}, None
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            plt.close("all")
            printed = capsys.readouterr().out
        elif language == "sh" and not SETTING_UP.search(code):
            printed = run_in_shell(code)
        else:
            if language == "text" and printed:
                for part in code.split("..."):
                    assert squeezed(part) in squeezed(printed)
            printed = None


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r'(?:\]\(|src=")([^)"\s]+)', BLOCK.sub("", page.read_text("utf-8"))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if "://" not in link and not (target.exists() and (not anchor or anchor in anchors(target))):
            broken.append(link)
    assert not broken
