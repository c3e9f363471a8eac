"""The examples in the README, the manual and the docstrings run, and their links lead somewhere."""

import doctest
import re
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "gallery"))
from running import run_commands  # noqa: E402

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block of code, and what it prints if a block marked "output" comes straight after it.
EXAMPLE = re.compile(r"^```(sh|python)\b.*\n((?s:.*?))^```\n(?:\n```output\n((?s:.*?))^```\n)?", re.MULTILINE)
WITH_DOCTESTS = [
    ".".join(path.relative_to(path.parents[len(path.relative_to(ROOT).parts) - 2]).with_suffix("").parts)
    for folder in ("diagrams", "render")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if ">>>" in path.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "gallery" / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "manual"}
    text = page.read_text("utf-8")
    assert text.startswith("# ")
    for language, code, shown in EXAMPLE.findall(text):
        if language == "sh":
            run_commands(code.replace(" && ", "\n"))
        else:
            exec(compile(code, page.name, "exec"), namespace)
        printed = capsys.readouterr().out
        assert not shown or printed.split() == shown.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor


@pytest.mark.parametrize("name", WITH_DOCTESTS)
def test_docstrings(name):
    failed, attempted = doctest.testmod(import_module(name.removesuffix(".__init__")))
    assert attempted and not failed
