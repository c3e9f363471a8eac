from collections import Counter
from fractions import Fraction
from itertools import permutations, product
from math import factorial, prod

import pytest
import sympy

import wickery as wk
from wickery.algebra.arithmetic import subtract
from wickery.json_listing import expansion_json
from wickery.listing import listing


def set_partitions(items):
    if not items:
        yield []
    for rest in set_partitions(items[1:]) if items else ():
        for k in range(len(rest) + 1):
            yield [*rest[:k], [items[0], *(rest[k] if k < len(rest) else [])], *rest[k + 1 :]]


def naive_diagrams(legs, order):
    """Taylor's series in labelled lines, for a cumulant of entries: each graph's order, weight and relabellings."""
    graphs = Counter()
    for blobs in set_partitions(list(range(legs))):
        for lines in product(range(2 * order + 1), repeat=len(blobs)):
            if legs - len(blobs) + sum(lines) / 2 > order:
                continue
            ends = [blob for blob, count in enumerate(lines) for _ in range(count)]
            for vertices in set_partitions(ends):
                starts = legs - len(blobs) + sum(max(len(vertex) - 1, 1) for vertex in vertices)
                reached = {0}
                for vertex in vertices * len(vertices):
                    reached |= set(vertex) if reached & set(vertex) else set()
                if starts <= order and len(reached) == len(blobs):
                    joined = tuple(
                        sorted(tuple(sorted(tuple(blobs[b]) for b in vertex)) for vertex in vertices)
                    )
                    graphs[starts, tuple(sorted(map(tuple, blobs))), joined] += Fraction(
                        1, prod(2**count * factorial(count) for count in lines)
                    )

    def relabelled(part, image):
        return (
            image[part]
            if isinstance(part, int)
            else tuple(sorted(relabelled(inner, image) for inner in part))
        )

    classes = Counter(
        (starts, weight, min((relabelled(b, p), relabelled(v, p)) for p in permutations(range(legs))))
        for (starts, b, v), weight in graphs.items()
    )
    return sorted((starts, weight, perms) for (starts, weight, _), perms in classes.items())


@pytest.mark.parametrize(("name", "legs", "order"), [("G", 1, 3), ("V", 2, 3), ("V6", 3, 3), ("V8", 4, 3)])
def test_factors_and_relabellings_agree_with_labelled_lines(name, legs, order):
    found = sorted((d.order, d.coefficient, d.perms) for d in wk.recursion(name, order=order))
    assert found == naive_diagrams(legs, order)


@pytest.mark.parametrize(
    ("name", "order", "counts"), [("V8", 4, [10, 78]), ("V10", None, [26]), ("V12", None, [79])]
)
def test_counts_of_diagrams(name, order, counts):
    assert [row.diagrams for row in wk.recursion(name, order=order).orders] == counts


GROUPED = [
    "Cum[z[i,a], z[j,b], z[k,c], z[m,d]]",
    "E[sigma[i,a] sigma[j,b] sigma[k,c]]",
    "E[sigma[i,a]^2 sigma[j,b]] + E[sigma[j,b]^2 sigma[i,a]]",
    "E[sigma[0,a] sigma[1,b]] u[a] v[b] + E[sigma[0,a] sigma[0,b]]",
    "B@(l+1)[a,b,c,d]",
    "Cov[H[i,j;a,b], H[k,m;c,d]]",
    "E[W[i,j] W[k,m] sigma[0,a]^2]",
]


@pytest.mark.parametrize("question", GROUPED)
def test_grouping_changes_neither_the_sum_nor_the_weights(question):
    plain, grouped = (wk.expand(question, order=1, perms=perms) for perms in (False, True))
    assert sum(d.perms for d in grouped) == len(plain.diagrams)
    assert [row.weight for row in grouped.orders] == [row.weight for row in plain.orders]
    assert not subtract(plain.total, grouped.total)


@pytest.mark.parametrize("algebra", ["compact", "expanded", "book"])
@pytest.mark.parametrize(
    "question",
    [*GROUPED[:3], "V6@(l+1)[a,a,a,a,a,a]", "Cum[Ghat@(l+1)[a.e,a], Ghat@(l+1)[a.e,a], Ghat@(l+1)[a,a]]"],
)
def test_the_printed_sum_is_a_right_claim_and_its_double_a_wrong_one(question, algebra):
    expansion = wk.expand(question, perms=True, algebra=algebra)
    printed = " ".join(listing(expansion, "total")).partition("= ")[2].removesuffix(" ".join(expansion.notes))
    assert wk.check(question, printed)
    assert not wk.check(question, f"2 ({printed})")


@pytest.mark.parametrize(
    "name", ["K", "G1", "V", "V6", "Theta", "H1", "A", "B", "D", "F", "P", "Q", "R", "S", "T", "U"]
)
def test_one_input_algebra_is_equal_to_the_compact(name):
    expansion = wk.recursion(name, algebra="one-input", by_layer=True)
    assert "sum" not in expansion.algebra
    assert wk.check(expansion.question, expansion.algebra, by_layer=True)


def test_susceptibilities_appear_by_name():
    assert "F[a,a,a,a] chi_parallel[a]^2" in wk.recursion("F", algebra="one-input").algebra
    assert "B[a,a,a,a] chi_perp[a]^2" in wk.recursion("B", algebra="one-input").algebra
    assert "4 V[a,a,a,a] Theta[a,a]^2 h[a]^2" in wk.recursion("A", algebra="one-input").algebra


def test_widths_appear_as_ratios():
    claim = "CW@(l+1)^2 (<sigma[a]^2; sigma[a]^2> + {} V[a,a,a,a] <diff[a,a](sigma[a]^2)>^2/4)"
    assert wk.check("V@(l+1)[a,a,a,a]", claim.format("n@l/n@(l-1)"), by_layer=True)
    assert not wk.check("V@(l+1)[a,a,a,a]", claim.format("n@(l-1)/n@l"), by_layer=True)


def test_given_hyperparameters_replace_their_symbols():
    assert wk.recursion("K", cw="1/2", cb=0).algebra == "<sigma[a] sigma[b]>/2"
    assert wk.recursion("K", cw="l", cb="c", depth=3).algebra == "c + 4 <sigma@3[a] sigma@3[b]>"


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("Cov[z[0,a], H[0,0;a,a]]", "odd in the weights and biases of its top layer"),
        ("E[z[0,a] sigma[1,a]]", "neuron 0"),
        ("Cov[b[0]^2, sigma[1,a]]", "independent"),
        ("Cov[W[0,1]^2, sigma@(l-1)[1,a]]", "independent"),
        ("Cum[z@1[0,a], z@1[0,a], z@1[0,a], z@1[0,a]]", "Gaussian"),
        ("E[z[0,a]^2] - E[z[1,a]^2]", "cancel"),
        ("V@1[a,b,c,d]", "do not fluctuate"),
    ],
)
def test_zero_comes_with_its_reason(question, reason):
    expansion = wk.expand(question)
    assert expansion.leading is None and expansion.algebra == "0"
    assert "vanishes identically" in expansion.notes[0] and reason in expansion.notes[0]


def test_the_default_order_goes_past_those_that_cancel():
    assert (
        wk.expand("E[z[0,a]^6] - 15 E[z[0,a]^4] E[z[0,a]^2] + 30 E[z[0,a]^2]^3").algebra
        == "15 V6[a,a,a,a,a,a]/n^2"
    )


def test_diagrams_that_cancel_are_left_out():
    fluctuation = "(Ghat@(l+1)[{0}] - G@(l+1)[{0}])"
    expansion = wk.expand(f"n E[{fluctuation.format('a,b')} {fluctuation.format('c,d')}]")
    assert [d.algebra for d in expansion] == [d.algebra for d in wk.recursion("V")]


def test_too_many_diagrams_are_refused_with_a_way_forward():
    with pytest.raises(wk.WickeryError, match="--limit"):
        wk.recursion("V8", order=5, limit=20)


@pytest.mark.parametrize("algebra", ["compact", "book"])
def test_json_and_sympy_spell_the_same_sum(algebra):
    expansion = wk.recursion("F", algebra=algebra)
    wanted = expansion.to_sympy()
    names = {str(atom.func): atom.func for atom in wanted.atoms(sympy.Function)}
    names |= {symbol.name: symbol for symbol in wanted.atoms(sympy.Symbol)}
    assert sympy.sympify(expansion_json(expansion)["total"], locals=names) == wanted


def test_a_hopeless_order_is_refused_long_before_the_budget_is_spent(monkeypatch):
    spent = []
    monkeypatch.setattr("wickery.network.counting.report", lambda _, done: spent.append(done))
    with pytest.raises(wk.WickeryError, match="more than the work allowed"):
        wk.recursion("V", order=30)
    assert len(spent) < 20


def test_a_polynomial_runs_out_of_diagrams_however_high_the_order():
    assert wk.expand("E[z[0,a]^30]", order=30).orders[-1][:2] == (15, 1)


def test_a_chain_across_many_layers_takes_little_search():
    assert len(wk.expand("Cov[z@1[0,a]^2, z@200[0,a]^2]", limit=200).diagrams) == 1


def test_a_note_tells_when_the_algebra_has_other_numbers_than_the_coefficient():
    assert "A coefficient is the graph's" in str(wk.recursion("F"))
    assert "A coefficient" not in str(wk.recursion("V"))
    assert wk.recursion("V").notes == ("Through order 1/n of the cumulant, which is 1/n^0 of the tensor.",)
