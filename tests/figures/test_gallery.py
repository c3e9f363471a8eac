import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from programs import need_pdflatex

GALLERY = Path(__file__).parents[2] / "gallery"
sys.path.append(str(GALLERY))

import build  # noqa: E402
import staleness  # noqa: E402

REBUILD = "Stale. Rebuild with: python gallery/build.py"


@pytest.mark.parametrize("page", build.pages(GALLERY), ids=lambda page: page.name)
def test_the_committed_page_is_what_the_product_makes(page):
    assert staleness.stale(page, GALLERY) == [], f"{REBUILD} {page.name}"


def test_the_index_is_fresh_and_no_file_is_left_over():
    assert build.index(GALLERY) == staleness.committed(GALLERY, "README.md"), REBUILD
    assert build.orphans(GALLERY) == [], REBUILD
    assert build.paper_digest(GALLERY) == staleness.committed(GALLERY, "records/paper.txt"), REBUILD


def test_each_figure_belongs_to_one_page():
    texts = [staleness.committed(GALLERY, f"{page.name}.md") for page in build.pages(GALLERY)]
    figures = [name for text in texts for name in re.findall(r"\]\(figures/(.*?)\)", text)]
    assert figures and len(figures) == len(set(figures))


def test_the_example_paper_is_two_clean_pages(tmp_path):
    need_pdflatex()
    try:
        build.compile_paper(GALLERY, tmp_path)
    except subprocess.CalledProcessError:
        pytest.fail((tmp_path / "paper.log").read_text("latin-1")[-2000:])
    log = (tmp_path / "paper.log").read_text("latin-1")
    assert "(2pages" in re.sub(r"\s", "", log)
    assert "Overfull" not in log and "undefined" not in log


PAGE = """# A page

What it shows.

```python%s
import os
print(f"{1000 * float(os.environ['ANSWER']):.4f}")
```

```sh
wickery expand "<z[a] z[b]>" -o pair.svg
```
"""


@pytest.fixture(params=["", " rehearse 1000=2"], ids=["quick", "slow"])
def page(request, tmp_path, monkeypatch):
    monkeypatch.setenv("ANSWER", "0.25")
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "10-one.md").write_text(PAGE % request.param)
    build.build(tmp_path, [])
    (page,) = build.pages(tmp_path)
    assert staleness.stale(page, tmp_path) == []
    return page


def test_a_page_shows_its_full_run_and_the_index_its_figure(page, tmp_path):
    assert "250.0000" in (tmp_path / "one.md").read_text()
    assert re.search(r"-o pair.svg\n```\n\n!\[.*\]\(figures/pair.svg\)", (tmp_path / "README.md").read_text())
    if page.slow:
        assert "0.5000" in json.loads((tmp_path / "records" / "one.json").read_text())["rehearsal"]["one.md"]


def test_a_changed_answer_is_stale_but_a_last_digit_is_not(page, tmp_path, monkeypatch):
    monkeypatch.setenv("ANSWER", "0.25000009")
    assert staleness.stale(page, tmp_path) == []
    monkeypatch.setenv("ANSWER", "0.251")
    assert staleness.stale(page, tmp_path) == ["one.md"]


def test_a_changed_drawing_is_stale(page, tmp_path, monkeypatch):
    monkeypatch.setattr("wickery_render.paint.MARGIN", 2)
    assert staleness.stale(page, tmp_path) == ["figures/pair.svg"]


def test_an_edited_source_and_a_lost_figure_are_stale(page, tmp_path):
    (tmp_path / "figures" / "pair.svg").unlink()
    assert staleness.stale(page, tmp_path) == ["figures/pair.svg"]
    page.source.write_text(page.text.replace("shows", "tells"))
    assert "one.md" in staleness.stale(page, tmp_path)
