"""No collision, no clipping and no needless crossing, in whole families of diagrams."""

import re
import sys
from itertools import islice
from pathlib import Path

import pytest
from proofreading import crossings, faults, is_planar

import random_gaussian
import random_network
import wickery as wk
from wickery_render import entries
from wickery_render.geometry import bounds
from wickery_render.layout import VIEWS, picture, view_for
from wickery_render.layout.covariances import with_several_terms
from wickery_render.layout.indices import has_matrices
from wickery_render.layout.layers import is_unrolled
from wickery_render.scene import Box, Disc, Label, Scene, Stroke, polyline
from wickery_render.style import Style

GALLERY = Path(__file__).parents[2] / "gallery"
sys.path.append(str(GALLERY))

import build  # noqa: E402
import running  # noqa: E402

QUARTIC = "sum[x](z[x]^4)/24"
PAIRED = "-sum[p,q,r,s,k,l](v[(p,q),(r,s)] z[k,p] z[k,q] z[l,r] z[l,s])/8"
HERMITIAN = "X[i,j] X[k,l] = delta[i,l] delta[j,k]"
SYMMETRIC = "X[i,j] X[k,l] = delta[i,k] delta[j,l] + delta[i,l] delta[j,k]"
RECTANGULAR = "X[i,j:m] X[k,l:m] = delta[i,k] delta[j,l]"


def marks(shape, view, scene):
    # Brackets and double lines show which pairings cross. A graph is free to avoid it.
    gaussian = shape.family == "gaussian"
    fixed = view == "contraction" or view == "flow" and (has_matrices(shape) or is_unrolled(shape))
    needless = not (gaussian and fixed) and crossings(scene) and is_planar(scene, legs_in_order=gaussian)
    sprawling = max(bounds(scene).height, bounds(scene).width / 2) > 60 + 30 * len(shape.nodes)
    return faults(scene) + ["a needless crossing"] * bool(needless) + ["it sprawls"] * sprawling


def assert_clean(diagrams, view=None, style=Style()):  # noqa: B008
    shapes = [diagram.shape for diagram in diagrams]
    named = with_several_terms(shapes)
    view = view or view_for(shapes, named)
    found = {
        number: marks(shape, view, picture(shape, style, view, named=named))
        for number, shape in enumerate(shapes, 1)
    }
    assert found and not any(found.values()), {number: each for number, each in found.items() if each}


def line(*corners, **rest):
    return Stroke(polyline(corners), **rest)


@pytest.mark.parametrize(
    ("items", "fault"),
    [
        ([Label((0, 0), "a", 8), Label((3, 0), "b", 8)], "labels a and b touch"),
        ([Label((0, 0), "a", 8), line((-9, 2), (9, 2))], "touches a line"),
        ([Label((0, 0), "a", 8), Disc((4, 2), 3, anchor="v1")], "touches a node"),
        ([Label((0, -2), "abcd", 8, anchor="v1"), Disc((0, 0), 6, anchor="v1")], "touches a node"),
        ([Disc((0, 0), 3, anchor="v1"), Box((6, 0), 6, 6, anchor="v2")], "nodes v1 and v2 touch"),
        ([line((-9, 2), (9, 2)), Disc((0, 0), 3, anchor="v1")], "runs through v1"),
        ([line((-9, 0), (9, 0)), line((0, -9), (0, 9))], "cross without a gap"),
        ([line((-9, 0), (9, 0)), line((-9, 0.4), (9, 0.4))], "touch"),
    ],
)
def test_the_proofreader_finds_each_kind_of_fault(items, fault):
    assert fault in " ".join(faults(Scene(tuple(items))))


@pytest.mark.parametrize("name", ["K", "G", "G1", "V", "V6", "V8", "V10", "Theta", "H", "H1", *"ABDFPQRSTU"])
def test_named_recursions_at_leading_order(name):
    assert_clean(wk.recursion(name))


@pytest.mark.parametrize(("name", "order"), [("G", 2), ("V", 2), ("V6", 3), ("F", 2), ("A", 2)])
def test_recursions_at_the_next_order(name, order):
    assert_clean(wk.recursion(name, order=order))


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("<z[a]; z[b]>", {"action": QUARTIC, "vertices": 4}),
        ("<z[a] z[b] z[c] z[d]>", {"action": QUARTIC, "vertices": 2}),
        ("<z[a]; z[b]; z[c]>", {"action": "sum[x](z[x]^3)/6", "vertices": 3}),
        ("logZ", {"action": QUARTIC, "vertices": 5}),
        ("<z[a]>", {"action": "sum[x](z[x]^3 + z[x]^4)", "vertices": 4}),
        ("<z[a] z[b]^2 z[c]^2 sum[p](z[p] J[p])>", {}),
        ("<z[i,a] z[j,b]>", {"action": PAIRED, "vertices": 3}),
        ("<z[i,a]; z[j,b]; z[k,c]; z[m,d]>", {"action": PAIRED, "vertices": 2}),
        ("<sigma[i,a] sigma[j,b]>", {"action": PAIRED, "vertices": 1}),
        ("<sum[i](z[i,a]^2)^6>", {}),
        ("<tr((X X^T)^4)>", {"gaussian": RECTANGULAR}),
        ("<tr(X^4)>", {"gaussian": SYMMETRIC}),
        ("<tr(X^4)>", {"gaussian": HERMITIAN + " + A[(i,l)] A[(j,k)]"}),
        ("<x[i] x[j] sum[k](x[k]^2)^2>", {"gaussian": "x[i] x[j] = delta[i,j] + u[i] u[j] - 1/n"}),
        ("<X[i,j] X[k,l]>", {"gaussian": HERMITIAN, "action": "tr(X^4)/4", "vertices": 2}),
        ("E[z[0,a]^4]", {"unroll": True, "depth": 3, "cb": 0}),
        ("E[z[i,a] z[j,b]]", {"unroll": True, "depth": 2, "activation": "z^2 + z"}),
        ("E[H[i,j;a,b]]", {"unroll": True, "depth": 3, "by_layer": True}),
        ("Cov[z[i,a] z[j,b], H[k,m;c,d]]", {}),
        ("E[W@(l+1)[i,j] z@(l+1)[i,a] sigma[j,b]]", {"order": 2}),
        ("Cum[z@(l+2)[0,a], z@(l+2)[0,a], z[1,b], z[1,b]]", {}),
    ],
)
def test_families(question, options):
    assert_clean(wk.expand(question, **options))


@pytest.mark.parametrize(
    "observable",
    [
        "z[i,a]",
        "dH[i,j,k;a,b,c]",
        "ddIH[i,j,k,m;a,b,c,d]",
        "sum[i,a](eps[i,a]^2)/2",
        "grad[e,f](z[i,a]) grad[e,f](z[j,b])",
    ],
)
def test_update_trees(observable):
    assert_clean(wk.update(observable, order=3))


def test_a_loop_with_loops_inside_lengthens_only_the_line_that_it_crowds():
    diagrams = wk.expand("<z[a]; z[b]>", action=QUARTIC, vertices=6)
    assert max(bounds(picture(d.shape, Style())).width for d in islice(diagrams, 100, 300)) < 260


def test_another_size_of_type():
    style = Style(font_size=12, label_size=10, unit=35, blob_radius=11, spacing=3.6)
    assert_clean(wk.recursion("V6"), style=style)
    assert_clean(wk.expand("<z[i,a] z[j,b]>", action=PAIRED, vertices=2), style=style)


@pytest.mark.parametrize("family", random_gaussian.FAMILIES)
def test_random_gaussian_questions_in_every_view(family):
    drawn = 0
    for seed in range(8):
        text, declarations, action, vertices = random_gaussian.Writer(seed, family).question(8)
        expansion = wk.expand(
            text, gaussian=declarations, action=action, vertices=vertices if action else None
        )
        if diagrams := list(islice(expansion, 0, 30, 10)):
            drawn += 1
            for view in VIEWS:
                assert_clean(diagrams, view)
    assert drawn


@pytest.mark.parametrize("layers", [(0,), (0, 1), (-1, 0, 1)])
def test_random_network_questions(layers):
    questions = (random_network.Writer(seed, layers).question(4) for seed in range(25))
    assert_clean(diagram for question in questions for diagram in islice(wk.expand(question), 4))


DRAWING_COMMAND = re.compile(r"(?s)(wickery (expand|recursion|check|update|projectors)|--diagrams).* -o ")
DRAWING_PYTHON = re.compile(r"(?s)wk\.(expand|recursion|update).*\.(save|draw)\(")


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in build.pages(GALLERY)
        if DRAWING_COMMAND.search(page.text) or DRAWING_PYTHON.search(page.text)
    ],
    ids=lambda page: page.name,
)
def test_the_gallery(page, monkeypatch):
    found = []

    def proofread(shape, style, view, *rest):
        scene = picture(shape, style, view, *rest)
        found.append(marks(shape, view, scene))
        return scene

    def if_it_draws(block):
        draws = (
            DRAWING_COMMAND.search(block.code) if block.language == "sh" else DRAWING_PYTHON.search(page.text)
        )
        return block.rehearsal() if draws else ""

    monkeypatch.setattr(entries, "picture", proofread)
    running.run(page, if_it_draws)
    assert found and not any(found), found
