import random
import re
from math import dist

import numpy as np
import pytest
from programs import pdflatex

from wickery.errors import WickeryError
from wickery_render.breaking import INDENT, wrap
from wickery_render.geometry import curves, item_bounds, visible_parts
from wickery_render.scene import Stroke, polyline
from wickery_render.typeset import measure, setting, with_fixed_brackets

FORMULAS = [
    r"V,F,P,W,Y,U,T,G^{\{1\}}",
    r"\frac{1}{2}\,C_{W}^{2}\,\langle\sigma^{\prime}_{a}\sigma_b\rangle G_{\alpha\beta}^{(\ell{+}1)}",
    r"-\frac{3 g}{4 n^{2}}\,\sum_{p,q,r,s}\,V_{(pq)(rs)}\,\langle \partial_{pq}(\sigma''_a\sigma_b)\rangle",
    r"\left\langle\left(\sum_{i} z_{i;a}^{2}\right)^{3}\right\rangle = n^3 + 6 n^2 + \cdots + O(1/n^{2})",
    r"\mathbb{E}[\hat{H}_{ij;ab}\,\mathrm{d}\hat{H}] + \operatorname{tr}(X X^{\mathsf{T}})^{4} - \log Z",
    r"{} + 14\ \mathrm{perms.} + \lambda_{W}\,\Theta_{ab}\,\chi_{\perp} + f(z_{i_1}, z_{i_2})",
]


def test_mathematics_takes_the_room_that_tex_gives_it(tmp_path):
    cases = [(with_fixed_brackets(formula, size), size) for formula in FORMULAS for size in (8, 10, 12)]
    boxes = (
        rf"\setbox0\hbox{{\fontsize{{{size}}}{{1}}\selectfont$\displaystyle {text}$}}" for text, size in cases
    )
    log = pdflatex(tmp_path, "".join(box + r"\typeout{BOX \the\wd0 \the\ht0}" for box in boxes))
    measured = re.findall(r"BOX ([\d.]+)pt([\d.]+)pt", log)
    assert len(measured) == len(cases)
    for (text, size), (width, height) in zip(cases, measured):
        assert measure(text, size).width == pytest.approx(float(width), rel=0.03), (text, size)
        assert measure(text, size).height == pytest.approx(float(height), abs=0.2 * size), (text, size)


def test_a_sign_is_spaced_unlike_a_difference():
    bare = sum(measure(part, 10).width for part in "a-b")
    assert measure("a-b", 10).width == pytest.approx(bare + 2 * 10 * 4 / 18)
    assert measure("-ab", 10).width == pytest.approx(bare)


def test_an_unknown_command_is_named_however_deep_it_lies():
    assert setting(r"\frac{1}{x_{\mine}^2}", 10).unknown == r"\mine"
    assert not any(setting(formula, 10).unknown for formula in FORMULAS)


@pytest.mark.parametrize("text", ["{a", "a}", "a_", r"\frac{1}", r"\hat"])
def test_broken_latex_is_refused(text):
    with pytest.raises(WickeryError):
        measure(text, 10)


@pytest.mark.parametrize("seed", range(20))
def test_lines_fit_and_keep_every_symbol(seed):
    rng = random.Random(seed)
    text = " + ".join(r"\,".join(f"({f})" for f in rng.sample(FORMULAS, 2)) for _ in range(rng.randint(1, 4)))
    width = rng.uniform(110, 400)
    first, *rest = wrap(text, width, 10)
    assert measure(first, 10).width <= width
    assert all(measure(line, 10).width + INDENT <= width for line in rest)
    glued = first + "".join(re.sub(r"^(\\quad)?\{\}(\\times )?", "", line) for line in rest)
    assert glued.replace(" ", "") == with_fixed_brackets(text, 10).replace(" ", "")


def test_a_line_breaks_between_terms_before_it_breaks_a_product():
    assert wrap("a b c d e f + g h i j k l", 55, 10) == ["abcdef", "{}+ghijkl"]
    assert wrap(r"\langle a b c d\rangle \langle e f g h\rangle", 55, 10)[1].startswith(r"{}\times \langle")


def samples(points):
    t = np.linspace(0, 1, 2001)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([weights @ np.array(curve) for curve in curves(points)])


@pytest.mark.parametrize("seed", range(20))
def test_bounds_and_gaps_agree_with_a_finely_sampled_curve(seed):
    rng = random.Random(seed)
    points = tuple((rng.uniform(0, 60), rng.uniform(0, 60)) for _ in range(7))
    along = samples(points)
    assert item_bounds(Stroke(points)) == pytest.approx([*along.min(axis=0), *along.max(axis=0)], abs=1e-3)

    crossing = along[rng.randrange(len(along))]
    drawn = np.vstack([samples(part) for part in visible_parts(Stroke(points, gaps=(tuple(crossing),)), 2)])
    assert np.hypot(*(drawn - crossing).T).min() > 1.9
    for point in along[::40]:
        assert dist(point, crossing) < 2.1 or np.hypot(*(drawn - point).T).min() < 0.1


def test_a_gap_at_a_corner_is_one_gap():
    parts = visible_parts(Stroke(polyline([(0, 0), (10, 0), (10, 10)]), gaps=((10, 0),)), 2)
    ends = [coordinate for part in parts for coordinate in (*part[0], *part[-1])]
    assert ends == pytest.approx([0, 0, 8, 0, 10, 2, 10, 10])
