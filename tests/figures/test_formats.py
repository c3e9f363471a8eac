import gc
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from subjects import MAKERS, MOMENT, subject

import wickery as wk
from wickery_render.paint import MARGIN

SUFFIXES = ("svg", "pdf", "png", "tex", "html")


def svg_size(text):
    return [float(value) for value in ElementTree.fromstring(text).get("viewBox").split()[2:]]


def pdf_pages(path):
    boxes = re.findall(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+) \]", path.read_bytes())
    return [(float(width), float(height)) for width, height in boxes]


def ink(path):
    return np.asarray(Image.open(path).convert("L")) < 200


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("form", ["table", "equation"])
def test_the_formats_agree_in_size_and_are_cropped_but_not_clipped(name, form, tmp_path):
    for suffix in ("svg", "pdf", "png"):
        subject(name).save(tmp_path / f"a.{suffix}", form=form, page_height="200in", dpi=144)
    size = svg_size((tmp_path / "a.svg").read_text())
    assert pdf_pages(tmp_path / "a.pdf") == [pytest.approx(size, abs=0.01)]
    dark = ink(tmp_path / "a.png")
    assert dark.shape[::-1] == pytest.approx([2 * side for side in size], abs=1)
    for along in (dark.any(axis=0), dark.any(axis=1)):
        for blank in (along.argmax(), along[::-1].argmax()):
            assert 1 <= blank <= 2 * (MARGIN + 3)


RUN = """
import sys
import wickery as wk
from wickery import render
sums = wk.expand("<z[i,a] z[j,b]>", action="sum[x](sum[k](z[k,x]^2)^2)/8", vertices=2), wk.recursion("B")
for number, expansion in enumerate(sums):
    render.save_all(expansion, [f"{number}.{suffix}" for suffix in sys.argv[1:]], style="colour")
assert "matplotlib.pyplot" not in sys.modules
"""
SETTINGS = """
mathtext.default: regular
mathtext.fontset: stixsans
font.size: 23
text.usetex: True
text.hinting: force_autohint
path.sketch: 1, 100, 2
path.simplify_threshold: 1
pdf.compression: 0
svg.id: mine
image.origin: lower
"""


def test_two_runs_give_the_same_bytes_whatever_the_clock_the_hashes_and_the_settings(tmp_path):
    made = []
    for seed in ("1", "2"):
        folder = tmp_path / seed
        folder.mkdir()
        if seed == "2":
            (folder / "matplotlibrc").write_text(SETTINGS)
        env = {**os.environ, "PYTHONHASHSEED": seed, "SOURCE_DATE_EPOCH": seed + "000000"}
        subprocess.run([sys.executable, "-c", RUN, *SUFFIXES], cwd=folder, env=env, check=True)
        made.append({path.name: path.read_bytes() for path in folder.glob("*.*")})
    assert len(made[0]) == 2 * len(SUFFIXES)
    assert [name for name in made[0] if made[0][name] != made[1][name]] == []


def test_the_users_settings_are_left_alone(tmp_path):
    with matplotlib.rc_context({"font.size": 23, "svg.hashsalt": "mine"}):
        before = dict(matplotlib.rcParams), gc.get_threshold()
        wk.expand(MOMENT).save(tmp_path / "a.svg")
        assert (dict(matplotlib.rcParams), gc.get_threshold()) == before


def test_a_long_pdf_runs_to_several_pages_and_has_no_font(tmp_path):
    subject("quartic").save(tmp_path / "whole.pdf", page_height="200in")
    subject("quartic").save(tmp_path / "paged.pdf", page_height=250)
    ((width, height),), pages = pdf_pages(tmp_path / "whole.pdf"), pdf_pages(tmp_path / "paged.pdf")
    assert len(pages) >= height / 250 > 2
    assert all(w == pytest.approx(width, abs=0.1) and h <= 250 + 2 * MARGIN for w, h in pages)
    assert sum(h for _, h in pages) > height  # nothing is lost, and the head is repeated
    assert not re.search(rb"/Type3|/BaseFont", (tmp_path / "paged.pdf").read_bytes())


def test_the_box_that_a_viewer_clips_a_thin_rule_to_is_wider_than_a_pixel(tmp_path):
    subject("quartic").save(tmp_path / "a.pdf")
    boxes = np.array(
        [box.split() for box in re.findall(rb"(?s)/BBox \[(.*?)\]", (tmp_path / "a.pdf").read_bytes())], float
    )
    assert (boxes[:, 2:] - boxes[:, :2]).min() > 2


def test_an_id_means_the_same_outline_in_every_svg(tmp_path):
    """So several can be inlined in one page."""
    outlines = {}
    for name in ("moment", "V6"):
        subject(name).save(tmp_path / "a.svg")
        text = (tmp_path / "a.svg").read_text()
        defined = {e.get("id"): e.get("d") for e in ElementTree.fromstring(text).iter() if e.get("id")}
        assert set(re.findall(r'href="#(\w+)"', text)) == set(defined) != set()
        assert all(outlines.setdefault(key, outline) == outline for key, outline in defined.items())


def test_a_png_that_would_be_huge_is_refused_with_a_resolution_that_serves(tmp_path):
    with pytest.raises(wk.WickeryError, match=r"--dpi \d+"):
        subject("quartic").save(tmp_path / "a.png", dpi=2400)


def test_a_diagram_fills_the_users_axes_as_it_does_its_own_file(tmp_path):
    diagram = subject("V6").diagrams[-1]
    diagram.save(tmp_path / "own.png", dpi=200)
    own = ink(tmp_path / "own.png")
    figure = Figure(figsize=(own.shape[1] / 100, own.shape[0] / 100))  # twice the size, at half the dpi
    diagram.draw(figure.add_axes((0, 0, 1, 1)))
    figure.savefig(tmp_path / "theirs.png", dpi=100)
    theirs = ink(tmp_path / "theirs.png")
    assert own.sum() == pytest.approx(theirs.sum(), rel=0.1)
    assert np.argwhere(own).mean(axis=0) == pytest.approx(np.argwhere(theirs).mean(axis=0), abs=2)
    for suffix in ("svg", "pdf"):
        figure.savefig(tmp_path / f"theirs.{suffix}")
    assert b"/Type3" not in (tmp_path / "theirs.pdf").read_bytes()


def test_an_inset_stands_at_its_point_and_leaves_the_axes_as_they_were(tmp_path):
    figure = Figure(figsize=(4, 4))
    ax = figure.add_axes((0, 0, 1, 1), xlim=(1, 10_000), ylim=(0, 1), xscale="log")
    ax.set_axis_off()
    subject("moment").diagrams[2].draw(ax, at=(10, 0.75))
    figure.savefig(tmp_path / "a.png", dpi=100)
    rows, columns = np.nonzero(ink(tmp_path / "a.png"))
    assert [(along.min() + along.max()) / 2 for along in (rows, columns)] == pytest.approx([100, 100], abs=6)
    assert (ax.get_xlim(), ax.get_ylim(), ax.get_aspect()) == ((1, 10_000), (0, 1), "auto")


def test_a_notebook_shows_a_sum_and_a_diagram():
    whole, one = subject("moment")._repr_mimebundle_(), subject("moment").diagrams[1]._repr_mimebundle_()
    assert whole["text/plain"].endswith(": 3 diagrams")
    assert one["text/plain"] == subject("moment").diagrams[1].algebra
    assert svg_size(whole["image/svg+xml"])[1] > 2 * svg_size(one["image/svg+xml"])[1]
    assert "0 diagrams" in subject("empty")._repr_mimebundle_()["text/plain"]


def test_a_long_sum_in_a_notebook_shows_its_first_diagrams_and_a_count():
    bundle = wk.expand("<z[a] z[b] z[c] z[d] z[e] z[f] z[g] z[h]>")._repr_mimebundle_()
    assert bundle["text/plain"].endswith(": 105 diagrams")
    assert svg_size(bundle["image/svg+xml"])[1] < 900
