"""A picture says what its diagram says, in the same way throughout a sum."""

import os
import subprocess
import sys
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from proofreading import crossings, faults, of_kind, sampled

import wickery as wk
from wickery_render.geometry import bounds
from wickery_render.layout import picture, view_for
from wickery_render.scene import Box, Disc, Label, Stroke
from wickery_render.style import Style

QUARTIC = "sum[x](z[x]^4)/24"
VECTOR = "sum[x](sum[i](z[i,x]^2)^2)/8"
HERMITIAN = "X[i,j] X[k,l] = delta[i,l] delta[j,k]"
SYMMETRIC = "X[i,j] X[k,l] = delta[i,k] delta[j,l] + delta[i,l] delta[j,k]"


def scenes(expansion, view=None, moves={}):  # noqa: B006
    shapes = [diagram.shape for diagram in expansion]
    assert shapes
    return [picture(shape, Style(), view or view_for(shapes), moves) for shape in shapes]


def ink(scene):
    return np.concatenate([sampled(stroke) for stroke in of_kind(scene, Stroke) if stroke.pen != "wave"])


def closed_strands(scene):
    """Follow the ink from each stroke's end to the next stroke, and count the circuits."""
    strokes = [stroke for stroke in of_kind(scene, Stroke) if stroke.pen == "strand"]
    ends = np.array([complex(*stroke.points[k]) for stroke in strokes for k in (0, -1)])
    first_there = (np.abs(ends[:, None] - ends) < 0.3).argmax(axis=1)
    graph = nx.MultiGraph(zip(first_there[::2], first_there[1::2]))
    return sum(all(graph.degree[end] == 2 for end in part) for part in nx.connected_components(graph))


@pytest.mark.parametrize(
    ("question", "options", "divided"),
    [
        ("<sum[i](z[i,a]^2)^4>", {}, 0),
        ("<z[i,a] z[j,b]>", {"action": VECTOR, "vertices": 3}, 0),
        ("<tr(X^6)>", {"gaussian": SYMMETRIC}, 0),
        ("<tr(X^3) tr(X^3)>", {"gaussian": SYMMETRIC}, 0),
        ("<X[i,j] X[k,l]>", {"gaussian": HERMITIAN, "action": "tr(X^4)/4", "vertices": 2}, 0),
        ("E[z[0,a]^4]", {"unroll": True, "depth": 3, "cb": 0}, 4),
    ],
)
def test_the_loops_that_are_drawn_and_marked_give_the_power_of_n(question, options, divided):
    expansion = wk.expand(question, **options)
    for diagram, scene in zip(expansion, scenes(expansion)):
        marked = [label.latex for label in of_kind(scene, Label) if label.pen == "loop label"]
        assert marked == ["n"] * (diagram.n_power + divided)
        assert closed_strands(scene) == len(marked)


def test_double_lines_cross_only_if_the_diagram_is_not_planar():
    expansion = wk.expand("logZ", gaussian=HERMITIAN, action="tr(X^4)/4", vertices=3)
    for diagram, scene in zip(expansion, scenes(expansion)):
        assert (crossings(scene) == 0) == (diagram.n_power == diagram.order + 2)


def test_a_trace_term_between_neighbours_is_capped_and_not_crossed():
    expansion = wk.expand("<tr(X^2)>", gaussian=f"{HERMITIAN} - delta[i,j] delta[k,l]/n")
    assert [crossings(scene) for scene in scenes(expansion)] == [0, 0]
    assert [closed_strands(scene) for scene in scenes(expansion)] == [2, 1]


def test_a_blob_tells_a_cumulant_from_a_product():
    def labels(question):
        return [label.latex for scene in scenes(wk.expand(question)) for label in of_kind(scene, Label)]

    assert [r");\," in label for label in labels("<f(z[a]); g(z[b])>")] == [True]
    assert [r");\," in label for label in labels("<f(z[a]) g(z[b])>")] == [False]


def test_a_transposed_pairing_is_crossed_in_both_views():
    expansion = wk.expand("<tr(X^2)>", gaussian=SYMMETRIC)
    assert {d.n_power: crossings(scene) for d, scene in zip(expansion, scenes(expansion))} == {2: 0, 1: 1}
    brackets = scenes(expansion, "contraction")
    assert {d.n_power: len(of_kind(scene, Stroke)) > 1 for d, scene in zip(expansion, brackets)} == {
        2: False,
        1: True,
    }


def test_brackets_cross_in_all_but_the_catalan_number_of_contractions():
    drawn = scenes(wk.expand("<z[a] z[b] z[c] z[d] z[e] z[f]>"))
    assert Counter(map(crossings, drawn)) == {0: 5, 1: 6, 2: 3, 3: 1}


def test_legs_keep_their_corners_throughout_a_sum():
    for scene in scenes(wk.expand("<z[a] z[b] z[c] z[d]>", action=QUARTIC, vertices=2)):
        corners = {label.latex: (label.at[0] > 0, label.at[1] > 0) for label in of_kind(scene, Label)}
        assert corners == {"z_{a}": (0, 1), "z_{b}": (1, 1), "z_{c}": (1, 0), "z_{d}": (0, 0)}


def test_two_legs_lie_on_the_axis_left_and_right():
    for scene in scenes(wk.expand("<z[a]; z[b]>", action=QUARTIC, vertices=3)):
        places = dict(scene.coordinates)
        assert places["leg1"][1] == pytest.approx(0, abs=1e-6) == places["leg2"][1]
        assert places["leg1"][0] < places["leg2"][0]


def is_mirrored(scene):
    points = ink(scene)
    points -= complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
    images = (points.conj(), -points.conj(), -points)
    return any(np.abs(points[:, None] - image).min(axis=1).max() < 1.5 for image in images)


def test_a_diagram_that_reads_the_same_backwards_is_drawn_so():
    expansion, seen = wk.expand("<z[a]; z[b]>", action=QUARTIC, vertices=4), 0
    for scene in scenes(expansion):
        graph = nx.MultiGraph(stroke.ends for stroke in of_kind(scene, Stroke))
        symmetries = nx.isomorphism.MultiGraphMatcher(graph, graph).isomorphisms_iter()
        if any(mapping["leg1"] == "leg2" for mapping in symmetries):
            # Lopsided loops on one vertex leave the ends free to swap, with no mirror to show it.
            middle = [v for v in graph if {"leg1", "leg2"} <= set(graph[v])]
            seen += 1
            assert middle or is_mirrored(scene)
    assert seen > 20


def test_stars_and_chains_of_blobs_are_symmetric():
    assert all(map(is_mirrored, scenes(wk.recursion("V6"))))
    # Two of V8's have a lone leg between unlike ends, which no mirror can keep in place.
    assert sum(not is_mirrored(scene) for scene in scenes(wk.recursion("V8"))) == 2


def test_self_loops_and_parallel_lines_are_distinct_and_round():
    eight, *_ = drawn = scenes(wk.expand("logZ", action=QUARTIC, vertices=2))
    for stroke in of_kind(eight, Stroke):
        points = sampled(stroke)
        assert (
            np.ptp(points.real) == pytest.approx(np.ptp(points.imag), rel=0.01) and np.ptp(points.real) > 12
        )
    for scene in drawn:
        middles = [points[len(points) // 2] for points in map(sampled, of_kind(scene, Stroke))]
        assert min(abs(a - b) for k, a in enumerate(middles) for b in middles[:k]) > 5


def test_a_network_diagram_has_the_parts_of_its_convention():
    scene = max(scenes(wk.recursion("B")), key=lambda scene: len(scene.items))
    assert Counter(stroke.pen for stroke in of_kind(scene, Stroke)) == {
        "wave": 2,
        "direction 1": 4,
        "direction 2": 4,
    }
    radii = {disc.pen: disc.radius for disc in of_kind(scene, Disc)}
    assert radii["blob"] > radii["vertex"] > radii["dot"]
    assert sorted(label.latex for label in of_kind(scene, Label)) == ["B", "a", "b", "c", "d"]


def test_blobs_name_their_layers_which_rise_from_left_to_right():
    scene = min(scenes(wk.expand("Cov[z@(l+2)[0,a]^2, z[1,b]^2]")), key=lambda scene: len(scene.items))
    inside = sorted((label.at[0], label.latex) for label in of_kind(scene, Label) if label.anchor[0] == "b")
    assert [latex for _, latex in inside] == [r"\ell", r"\ell{+}1", r"\ell{+}2"]


def test_a_tensor_is_a_box_and_a_constant_a_small_disc():
    (scene,) = scenes(wk.expand("<z[b] sum[p,q,r](T[(p,q,r)] z[p] Phi[q] Phi[r])>"))
    assert len(of_kind(scene, Box)) == 1 and [disc.pen for disc in of_kind(scene, Disc)] == ["constant"] * 2


def test_diagrams_that_differ_only_in_a_tensor_slot_are_drawn_apart():
    drawn = scenes(wk.expand("<z[a] z[b] sum[p,q](T[p,q] z[p] z[q])>"))
    labels = [
        frozenset((label.latex, round(label.at[0])) for label in of_kind(scene, Label)) for scene in drawn
    ]
    assert len(set(labels)) == len(drawn) == 3


@pytest.mark.parametrize(
    ("ask", "name"),
    [
        (lambda: wk.expand("<z[a]; z[b]>", action=QUARTIC, vertices=2), "v1"),
        (lambda: wk.recursion("V6"), "b1"),
        (lambda: wk.recursion("V"), "leg1"),
        (lambda: wk.update("H[i,j;a,b]", order=2), "e1"),
        (lambda: wk.expand("<tr(X^4)>", gaussian=HERMITIAN), "f2"),
    ],
)
def test_one_vertex_moves_with_its_lines_and_the_others_stay(ask, name):
    expansion = ask()
    for before, after in zip(scenes(expansion), scenes(expansion, moves={name: (1, 2)})):
        shifts = {
            key: (x - a, y - b) for (key, (a, b)), (_, (x, y)) in zip(before.coordinates, after.coordinates)
        }
        assert shifts == {key: pytest.approx((1, 2) if key == name else (0, 0)) for key in shifts}
        for old, new in zip(of_kind(before, Stroke), of_kind(after, Stroke)):
            if old.ends[0] != old.ends[1]:  # a fork turns with its wavy line
                assert (old.points == new.points) == (name not in old.ends)
        assert faults(after) == []


def test_a_constant_is_drawn_as_one():
    (scene,) = scenes(wk.expand("<3>"))
    assert [item.latex for item in scene.items] == ["1"]


def test_a_long_ring_grows_with_its_length():
    diagram = wk.expand("<sum[i](z[i,a]^2)^30>").diagrams[-1]
    scene = picture(diagram.shape, Style())
    assert faults(scene) == [] and bounds(scene).width < 300


SCRIPT = """
import hashlib, wickery as wk
from wickery_render.layout import picture
sums = [
    wk.recursion("V6", order=3),
    wk.expand("<z[i,a] z[j,b] z[k,c] z[m,d]>", action="sum[x](sum[i](z[i,x]^2)^2)/8", vertices=2, perms=True),
    wk.expand("<tr(X^4); tr(X^2)>", gaussian="X[i,j] X[k,l] = delta[i,l] delta[j,k]"),
    wk.expand("E[z[0,a]^2]", unroll=True, depth=2, activation="z^2"),
]
print(hashlib.sha256(repr([picture(d.shape, wk.Style()) for each in sums for d in each]).encode()).hexdigest())
"""


def test_two_processes_lay_out_alike():
    def digest(seed):
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        return subprocess.run(
            [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, check=True
        ).stdout

    assert digest("1") == digest("2")
