import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from programs import pdflatex
from scipy.ndimage import binary_dilation
from subjects import MAKERS, subject

import wickery as wk

# Each fragment gets a page of its own size, with nothing else on it.
SHIP = (
    r"\setbox0\hbox{\input{%s}}\pdfpagewidth\dimexpr\wd0+20pt\pdfpageheight\dimexpr\ht0+\dp0+20pt"
    r"\hoffset\dimexpr10pt-1in\voffset\dimexpr10pt-1in\shipout\box0 "
)


def pages(pdf):
    """The darkness of each page, cut down to its ink."""
    if not shutil.which("pdftoppm"):
        pytest.skip("pdftoppm is not installed (Debian: poppler-utils)")
    subprocess.run(["pdftoppm", "-r", "144", "-gray", pdf, pdf.with_suffix("")], check=True)
    found = []
    for path in sorted(pdf.parent.glob(f"{pdf.stem}-*.pgm")):
        dark = 255 - np.asarray(Image.open(path))
        rows, columns = np.nonzero(dark > 60)
        found.append(dark[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1])
    return found


def strays(first, second):
    """The share of one picture's ink that lies more than a point and a half from the other's."""
    second = np.asarray(Image.fromarray(second).resize(first.shape[::-1]))
    return ((first > 90) & ~binary_dilation(second > 40, iterations=3)).sum() / (first > 90).sum()


def test_tex_draws_what_the_pdf_shows_for_every_family(tmp_path):
    for name in MAKERS:
        for suffix in ("tex", "pdf"):
            subject(name).save(
                tmp_path / f"{name}.{suffix}", form="diagrams", style="colour", page_height=2000
            )
    log = pdflatex(tmp_path, "".join(SHIP % name for name in MAKERS))
    assert "Warning" not in log and "Missing character" not in (tmp_path / "paper.log").read_text("latin-1")
    for name, typeset in zip(MAKERS, pages(tmp_path / "paper.pdf"), strict=True):
        (painted,) = pages(tmp_path / f"{name}.pdf")
        assert typeset.shape == pytest.approx(painted.shape, rel=0.015, abs=5), name
        assert max(strays(typeset, painted), strays(painted, typeset)) < 0.02, name


@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_a_fragment_sits_on_the_math_axis_and_adds_no_space(size, tmp_path):
    subject("V6").diagrams[0].save(tmp_path / "one.tex")
    body = r"""\setbox0\hbox{$\input{one}$}\setbox2\hbox{\input{one}}\setbox4\hbox{$x_{\input{one}}$}
        \typeout{BOX \the\wd0 \the\ht0 \the\dp0 \the\wd2 \the\fontdimen22\textfont2}
        Text \input{one} and \[ \frac12 \input{one} + \input{one} \]
        \begin{align} a &= \input{one} \end{align}"""
    box = re.search(r"BOX (.*)", pdflatex(tmp_path, body, size=size))[1]
    in_math, height, depth, in_text, axis = map(float, box.split("pt")[:5])
    corners = re.search(
        r"useasboundingbox \((.*),(.*)\) rectangle \((.*),(.*)\)", (tmp_path / "one.tex").read_text()
    )
    left, bottom, right, top = map(float, corners.groups())
    assert (height - axis, -depth - axis) == pytest.approx((top, bottom), abs=0.05)
    assert (in_math, in_text) == pytest.approx((right - left, right - left), abs=0.05)


def test_a_long_table_breaks_across_the_pages_of_a_paper(tmp_path):
    subject("quartic").save(tmp_path / "long.tex", page_width=345)
    log = pdflatex(tmp_path, r"Before. \input{long} After.")
    assert int(re.search(r"\((\d+) pages", log)[1]) >= 2 and "Overfull" not in log


def test_a_page_does_not_end_with_the_title_of_a_table(tmp_path):
    subject("quartic").save(tmp_path / "long.tex", page_width=345)
    pdflatex(tmp_path, r"\pagestyle{empty}\noindent\rule{1pt}{525pt} \input{long}")
    assert pages(tmp_path / "paper.pdf")[0].shape[1] < 5


def test_a_coordinate_takes_its_lines_along_and_a_style_is_set_from_the_paper(tmp_path):
    subject("quartic").diagrams[1].save(tmp_path / "plain.tex")
    text = (tmp_path / "plain.tex").read_text()
    raised = re.sub(r"(\\coordinate \(.*\) at \(.*,)(.*)\);", lambda m: f"{m[1]}{float(m[2]) + 5});", text)
    (tmp_path / "all.tex").write_text(raised)
    (tmp_path / "one.tex").write_text(re.sub(r"(\\coordinate \(d1-v1\) at \(.*,).*\);", r"\g<1>-8);", text))
    heavy = r"\tikzset{every wickery/.style={wickery line/.append style={line width=2pt}}}"
    pdflatex(tmp_path, SHIP % "plain" + SHIP % "all" + SHIP % "one" + heavy + SHIP % "plain")
    plain, every, one, restyled = pages(tmp_path / "paper.pdf")
    assert (
        plain.shape == pytest.approx(every.shape, abs=1) and strays(plain, every) == 0
    )  # none stayed behind
    assert strays(plain, one) > 0.05
    assert restyled.sum() > 1.5 * plain.sum()


def test_names_stay_text_and_a_symbol_may_be_the_papers_own_macro(tmp_path):
    expansion = wk.expand("<input end[def] my_name_2[par] z[def] z[par]>")
    expansion.save(tmp_path / "names.tex")
    expansion.save(tmp_path / "own.tex", symbols={"G": r"\kernel"})
    text = (tmp_path / "names.tex").read_text()
    assert r"\mathrm{input}" in text and not re.search(r"\\(input|def)\b", text)
    log = pdflatex(tmp_path, r"\input{names} \input{own}", r"\newcommand\kernel{\typeout{KERNEL}\mathcal K}")
    assert "KERNEL" in log
