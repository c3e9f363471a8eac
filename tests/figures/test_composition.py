"""Tables and equations, checked on their blocks: what is written, and that nothing overlaps or overruns."""

import re
from collections import Counter
from itertools import combinations

import pytest
from subjects import MAKERS, subject

import wickery as wk
from wickery_render.blocks import block_of
from wickery_render.entries import sum_of
from wickery_render.export import compose
from wickery_render.options import read_options
from wickery_render.scene import Label


def composed(expansion, **options):
    chosen = read_options(**options)
    return compose(sum_of(expansion, chosen), chosen)


def boxes(block):
    return [block_of(part.scene).moved(part.x, part.y).box for part in block.parts]


def read_out(expansion, **options):
    """The figure as one string without spaces, in which a picture stands as its name."""
    parts = composed(expansion, page_width="200in", **options).whole().parts
    words = (
        f"[{part.name}]" if part.name else "".join(i.latex for i in part.scene.items if isinstance(i, Label))
        for part in parts
    )
    return "".join(words).replace("{}", "").replace(r"\,", "").replace(" ", "")


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("form", ["table", "equation"])
@pytest.mark.parametrize("width", [246, 345, 510])
def test_everything_fits_the_page_and_nothing_overlaps(name, form, width):
    whole = composed(subject(name), form=form, page_width=width).whole()
    found = boxes(whole)
    assert max(box.right for box in found) - min(box.left for box in found) <= width + 0.01
    for a, b in combinations(found, 2):
        assert min(a.right, b.right) < max(a.left, b.left) + 0.01 or min(a.top, b.top) < max(
            a.bottom, b.bottom
        )
    pictures = [part.name for part in whole.parts if part.name]
    assert pictures == [f"d{k + 1}" for k in range(len(subject(name).diagrams))]


@pytest.mark.parametrize("name", ["quartic", "V6"])
def test_each_line_of_an_equation_has_one_axis(name):
    rows = composed(subject(name), form="diagrams", page_width=300).rows
    assert len(rows) > 1
    assert all(len({part.y for part in row.parts}) == 1 for row in rows)


def test_an_equation_has_each_factor_and_its_sign_in_front_of_its_picture():
    expansion = wk.expand("<z[a]; z[b]>", action="g sum[x](z[x]^4)/24", vertices=1)
    assert r"=[d1]-\frac{g}{2}[d2]" in read_out(expansion, form="diagrams")
    assert r"=-\frac{g}{2}[d2]+\cdots" in read_out(expansion, form="diagrams", select=2)
    assert read_out(subject("moment"), form="diagrams", view="graph").endswith("=[d1]+6[d2]+8[d3]")


@pytest.mark.parametrize(
    ("question", "options", "right_side"),
    [
        ("<x[i] x[j]>", {"gaussian": "x[i] x[j] = 2 s delta[i,j]"}, "=[d1]"),
        ("<m sum[i:3](x[i]^2)>", {"gaussian": "x[i] x[j] = delta[i,j]"}, "=m[d1]"),
        ("<z[a]^2 - 1>", {}, "=[d1]-1"),
        ("<z[a]^2 + 3 c>", {}, "=[d1]+3c"),
        ("m K[a,a] E[z[0,b]^2]", {"order": 0}, "=mK_{aa}[d1]+O(1/n)"),
        ("E[z[0,0]^4]", {"unroll": True, "depth": 2, "cw": 2, "cb": 0, "inputs": [[1, 2]]}, "=3[d1]+6[d2]"),
        ("E[W[i,j] W[k,m]]", {}, r"=\frac{1}{n}[d1]"),
        ("E[W@1[0,1] z@1[0,a]]", {"depth": 2}, r"=\frac{1}{n_{0}}[d1]"),
        ("V@(l+1)[a,b,c,d]", {"by_layer": True}, r"=[d1]+\frac{n_{\ell}}{4n_{\ell{-}1}}[d2]+O(1/n)"),
    ],
)
def test_what_a_picture_holds_is_not_written_again_and_nothing_else_is_lost(question, options, right_side):
    assert read_out(wk.expand(question, **options), form="diagrams").endswith(right_side)


@pytest.mark.parametrize("view", [None, "contraction", "graph", "flow"])
def test_a_line_names_its_term_only_if_its_covariance_has_several(view):
    def named(covariance):
        """For each diagram, how many of its lines are A and how many delta, by its algebra and its picture."""
        expansion = wk.expand("<sum[i](x[i]^2)^2>", gaussian=f"x[i] x[j] = {covariance}")
        scenes = [part.scene for part in composed(expansion, view=view).whole().parts if part.name]
        for diagram, scene in zip(expansion, scenes, strict=True):
            labels = [item.latex for item in scene.items if isinstance(item, Label)]
            powers = Counter(factor.name for factor, power in diagram.terms[0].factors for _ in range(power))
            yield (powers["A"], powers["s"]), (labels.count("A"), labels.count(r"\delta"))

    assert all(algebra == drawn for algebra, drawn in named("A[(i,j)] + s delta[i,j]"))
    assert [drawn for _, drawn in named("A[(i,j)]")] == [(0, 0)] * 2


@pytest.mark.parametrize("question", ["c[q] d[p]", "d[p] c[q]", "-c[q] e[p]", "2 a[p] c[q]"])
def test_a_summed_index_has_one_name_in_a_factor_and_in_its_picture(question):
    expansion = wk.expand(f"sum[q,p]({question} E[z[0,p]^2 z[1,q]^4])", order=0)
    parts = composed(expansion, form="diagrams").whole().parts[1:]
    text = " ".join(item.latex for part in parts for item in part.scene.items if isinstance(item, Label))
    assert re.search(r"c_\{(.)\}", text)[1] == re.search(r"z\^\{4\}_\{1;(.)\}", text)[1]


def test_the_perms_of_a_diagram_share_its_factor():
    assert read_out(wk.expand("<z[a] z[b] z[c] z[d]>", perms=True), form="diagrams").endswith(
        r"=[d1]+2\\mathrm{perms}."
    )
    assert read_out(wk.expand("<5 z[a] z[b] z[c] z[d]>", perms=True), form="diagrams").endswith(
        r"=5\Bigl([d1]+2\\mathrm{perms}.\Bigr)"
    )


def test_an_empty_sum_is_zero():
    assert all(read_out(subject("empty"), form=form).endswith("=0") for form in ("table", "equation"))


def test_a_table_has_the_columns_asked_for():
    text = read_out(subject("moment"), columns="symmetry,diagram,multiplicity,power")
    assert text.endswith("48[d1]1n^{3}8[d2]6n^{2}6[d3]8n")


def test_a_selection_keeps_its_numbers_and_its_order_and_claims_no_total():
    text = read_out(subject("moment"), select="3,1", columns="number,diagram")
    assert text.endswith("3.[d3]1.[d1]") and "=" not in text


def test_a_selection_reads_no_more_of_a_long_sum_than_it_needs():
    expansion = wk.expand("<z[a]; z[b]>", action="sum[x](z[x]^4)/24", vertices=8)
    assert read_out(expansion, select="2-3", columns="diagram").endswith("[d2][d3]")
    assert "diagrams" not in vars(expansion)


def test_a_symbol_changes_in_the_question_the_pictures_and_the_algebra():
    symbols = {"a": r"\alpha", "z": r"\phi", "G": r"\mathcal{K}"}
    whole = composed(wk.expand("<z[a] z[b]>"), symbols=symbols, form="equation", view="graph").whole()
    for part in whole.parts:
        text = "".join(item.latex for item in part.scene.items if isinstance(item, Label))
        assert text.strip("= {}") == "" or r"\alpha" in text
        assert "z" not in text and "G" not in text


def test_a_move_shifts_one_vertex_of_one_diagram():
    def places(**options):
        parts = composed(subject("quartic"), select="3-5", **options).whole().parts
        return {(part.name, name): at for part in parts for name, at in part.scene.coordinates}

    before, after = places(), places(moves={"4:v1": (4, -3)})
    x, y = before["d4", "v1"]
    assert after.pop(("d4", "v1")) == pytest.approx((x + 4, y - 3))
    assert all(after[key] == pytest.approx(before[key]) for key in after)


def test_larger_type_takes_the_diagrams_along():
    small, large = (composed(subject("V6").diagrams[-1], font_size=size).whole().box for size in (10, 15))
    assert (large.width, large.height) == pytest.approx((1.5 * small.width, 1.5 * small.height), rel=0.12)
