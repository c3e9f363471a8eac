"""The walk's diagrams: against known counts, against sums made without it, and against igraph."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import factorial, prod

import igraph
import pytest

from wickery.algebra.arithmetic import collect, joined, subtract
from wickery.algebra.relabelling import orbit_sum
from wickery.algebra.substitution import contract, sum_over
from wickery.algebra.term import SUMMED, Term, indices_of, n_power
from wickery.algebra.text import text
from wickery.expansion import tally
from wickery.reading.problem import read, read_claim
from wickery.wick.expand import expand_gaussian

QUARTIC = "sum[x](z[x]^4)/24"
VECTOR = "sum[x](sum[i](z[i,x]^2)^2)/8"
REAL = ["X[i,j:m] X[k,l:m] = delta[i,k] delta[j,l]"]
HERMITIAN = ["X[i,j] X[k,l] = delta[i,l] delta[j,k]"]
COMPLEX = ["Z[i,j] Y[k,l] = delta[i,l] delta[j,k]"]
SYMMETRIC = ["X[(i,j)] X[(k,l)] = delta[i,k] delta[j,l] + delta[i,l] delta[j,k]"]
RANK_THREE = ["T[(i,j,k)] T[(p,q,r)] = perms[p,q,r](delta[i,p] delta[j,q] delta[k,r])"]


def expand(question, gaussians=(), action=None, vertices=0, **options):
    return expand_gaussian(read(question, gaussians, action), vertices, **options)


def assert_total(claim, question, gaussians=(), action=None, vertices=0):
    problem = read(question, gaussians, action)
    expansion, expected = expand_gaussian(problem, vertices), read_claim(claim, problem).polynomial
    assert subtract(expansion.total, expected) == ()
    assert subtract(tuple(term for d in expansion for term in d.terms), expected) == ()


def test_the_third_moment_of_a_norm():
    found = [(d.multiplicity, d.symmetry, d.n_power) for d in expand("<sum[i](z[i,a]^2)^3>")]
    assert found == [(1, 48, 3), (6, 8, 2), (8, 6, 1)]


@pytest.mark.parametrize(
    ("question", "action", "counts"),
    [
        ("logZ", QUARTIC, [1, 2, 4, 10, 28, 97]),
        ("logZ", VECTOR, [2, 5, 19]),
        ("<z[a]; z[b]>", QUARTIC, [1, 1, 3, 10, 39, 174]),
    ],
)
def test_counts_by_order(question, action, counts):
    orders = expand(question, (), action, len(counts) - (question != "logZ")).orders
    assert [row.diagrams for row in orders] == counts


@pytest.mark.parametrize(
    ("claim", "question", "gaussians"),
    [
        ("m^2 n + m n^2 + m n", "<tr((X X^T)^2)>", REAL),
        ("5 n^4 + 10 n^2", "<tr(X^6)>", HERMITIAN),
        ("2 n^3 + 5 n^2 + 5 n", "<tr(X^4)>", SYMMETRIC),
        ("5 n^4 + n^2", "<tr((Z Y)^3)>", COMPLEX),
        ("0", "<tr(Z Z Z Y)>", COMPLEX),
        ("15 G[a,a]^2", "<sum[i:3](z[i,a]^2)^2>", ()),
        ("0", "<z[0,a] sum[i](z[i,b]^2) z[1,a]>", ()),
        ("0", "<z[5,a] sum[i:3](z[i,a])>", ()),
        ("N", "sum[p](<z[p]^2>/G[p,p])", ()),
        ("9 G[a,a]^4", "<z[a]^4>^2", ()),
        (
            "3 sum[i,k](A[i,k]^2)^2",
            "<sum[i](P[i]^2)^2> + 2 sum[i,k](A[i,k]^2)^2 - <sum[i](P[i]^2); sum[i](P[i]^2)>",
            ["P[i] P[j] = sum[k](A[i,k] A[j,k])"],
        ),
        ("3 n^4 s^2", "<sum[i](P[i])^4>", ["P[i] P[j] = s"]),
    ],
)
def test_known_sums(claim, question, gaussians):
    assert_total(claim, question, gaussians)


def test_log_z_of_one_variable():
    assert_total("0", "logZ", ["phi phi = 1"], "g phi^4 + c", 0)
    assert_total("-c - 3 g + 48 g^2 - 1584 g^3", "logZ", ["phi phi = 1"], "g phi^4 + c", 3)
    assert_total("(c + 3 g)^2 - 96 g^2 (c + 3 g)", "logZ^2", ["phi phi = 1"], "g phi^4 + c", 3)


# Each has the order of its symmetry group, worked out from the formula, and its number of contractions.
GROUPS = [
    ("<sum[i](z[i,a]^2)^7>", (), 2**7 * factorial(7), prod(range(1, 14, 2))),
    ("<sum[x](z[x]^3)^4>", (), 6**4 * factorial(4), prod(range(1, 12, 2))),
    ("<tr((X X^T)^4)>", REAL, 8, 105),
    ("<tr(X^3)^2 tr(X^4)>", HERMITIAN, 3**2 * 2 * 4, 945),
    ("<tr((Z Y)^2)^2 tr(Z Y)>", COMPLEX, 2**2 * 2, factorial(5)),
    ("<tr(X^4) tr(X^2)>", SYMMETRIC, 8 * 2 * 2, 15 * 2**3),
    ("<X[i,i]^4>", SYMMETRIC, 2**4 * factorial(4), 3 * 2**2),
    ("<sum[i,j](T[i,i,j] T[j,a,a])>", RANK_THREE, 2 * 2, 6),
    ("<sum[p,q,r,s](v[(p,q),(r,s)] z[p] z[q] z[r] z[s])^2>", (), 8**2 * 2, 105),
    ("<sum[p,q](v[(p,q),(p,q)] z[p] z[q])>", (), 2, 1),
    ("<sum[x](z[x]^2); sum[x](z[x]^2); sum[x](z[x]^2)>", (), 2**3 * factorial(3), 8),
]


@pytest.mark.parametrize(("question", "gaussians", "group", "contractions"), GROUPS)
def test_multiplicity_times_symmetry_is_the_order_of_the_group(question, gaussians, group, contractions):
    diagrams = expand(question, gaussians).diagrams
    assert {d.multiplicity * d.symmetry for d in diagrams} == {group}
    assert sum(d.multiplicity for d in diagrams) == contractions


@pytest.mark.parametrize(
    ("action", "question", "vertex"), [(QUARTIC, "<z[a]; z[b]>", 24), (VECTOR, "logZ", 8)]
)
def test_vertices_may_change_places(action, question, vertex):
    for d in expand(question, (), action, 4):
        assert d.multiplicity * d.symmetry == vertex**d.order * factorial(d.order)
        assert d.coefficient == Fraction((-1) ** d.order, d.symmetry)


PROBLEMS = [
    ("<tr(X^4) tr(X)^2>", SYMMETRIC, None, 0),
    ("<X[i,j]; X[k,l]>", SYMMETRIC, "tr(X^3)/6", 2),
    ("<X[i,i]^2 X[i,j] X[0,1]>", SYMMETRIC, "tr(X^2)", 1),
    ("<sum[i,j,k](T[i,j,k]^2) T[a,a,b] T[c,d,d]>", RANK_THREE, None, 0),
    ("<tr(Z Y); tr(Z Z) tr(Y Y)>", COMPLEX, "tr((Z Y)^2) + g tr(Z) tr(Y)", 2),
    ("<z[i,a]; z[j,b]; z[k,c]; z[l,d]>", (), VECTOR, 2),
    ("<z[0,a]^2; z[1,b]^2>", (), VECTOR, 3),
    ("<z[a] z[b]> <z[c] z[d]>", (), QUARTIC, 3),
    ("sum[p](<z[p] z[a]> <z[p]; z[b]^3>) logZ", (), "sum[x](z[x]^2)^2/8 + z[a]^2", 2),
    ("<z[a] z[b]> <z[c] z[d]> + <z[b] z[c]> <z[a] z[d]> + u[a] u[b] u[c] u[d]", (), QUARTIC, 1),
    ("<(z[a] + u[a]) (z[b] + u[b]) (z[c] + u[c]) (z[d] + u[d])>", (), "sum[x](z[x]^3)/6", 2),
    ("delta[i,j] v[(a,b),(a,b)] <z[i,a] z[j,b] z[k,c] z[l,c]>", (), None, 0),
    ("<sum[i:2](z[i,a]^2)^2 z[3,a] z[j,b]>", (), None, 0),
    (
        "<P[i] P[j] Q[k] Q[l]>",
        ["P[i] P[j] = 2 delta[i,j] - 1/n", "P[i] Q[j] = delta[i,0] B[j]/3"],
        "sum[i](P[i]^2)",
        1,
    ),
]


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem[0])
def test_listing_counting_grouping_and_summing_agree(problem):
    listed = expand(*problem).diagrams
    assert listed
    assert expand(*problem).orders == tally(listed)
    assert subtract(expand(*problem).total, collect(term for d in listed for term in d.terms)) == ()
    for d in listed:
        (term,) = d.terms
        assert (d.coefficient, d.n_power) == (term.coefficient, n_power(term))

    grouped = expand(*problem, perms=True)
    assert grouped.orders == tally(grouped)
    written_out = tuple(term for d in grouped for term in orbit_sum(d.terms, d.perms, grouped.relabellings))
    assert subtract(written_out, grouped.total) == ()
    factors = Counter((d.order, d.multiplicity, d.symmetry) for d in grouped for _ in range(d.perms))
    assert factors == Counter((d.order, d.multiplicity, d.symmetry) for d in listed)


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem[0])
def test_each_field_of_a_shape_ends_one_line(problem):
    for d in expand(*problem):
        fields = [k for k, node in enumerate(d.shape.nodes) if node.kind == "field"]
        assert sorted(end for line in d.shape.lines for end in line.ends) == fields
        assert len({node.group for node in d.shape.nodes if node.group < 0}) == d.order


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem[0])
def test_a_shape_with_its_front_has_the_value_of_its_diagram(problem):
    plain = all(term.coefficient == 1 for _, _, value in read(*problem[:3]).covariances for term in value)
    for d in expand(*problem, perms=True):
        nodes, lines = d.shape.nodes, d.shape.lines
        drawn = [item for part in (*lines, *(n for n in nodes if n.kind != "field")) for item in part.factors]
        sums = {i for node in nodes for i in indices_of(node.factors) if i.kind == SUMMED}
        value = contract(sum_over(joined(d.shape.front, Term(Fraction(1), drawn)), sums))
        assert value.factors == d.terms[0].factors
        assert value.coefficient == d.coefficient or not plain  # a line keeps its own coefficient


def test_the_front_leaves_out_what_lines_and_loops_give():
    (d,) = expand("<5 g sum[i](P[i]^2)>", ["P[i] P[j] = 2 delta[i,j]"])
    assert (d.algebra, text((d.shape.front,))) == ("10 n g", "5 g")


def test_a_shape_follows_the_formula():
    (d,) = expand("<z[d] z[b] z[c] z[a]>", perms=True)
    assert [node.factors[0][0].indices[1].name for node in d.shape.nodes] == list("dbca")
    nodes = expand("<tr((X X^T)^3)>", REAL).diagrams[0].shape.nodes
    for node, following in zip(nodes, nodes[1:]):
        assert any(i.kind == SUMMED and i in indices_of(following.factors) for i in indices_of(node.factors))


def pairings(items):
    if not items:
        yield []
    for k in range(1, len(items)):
        for rest in pairings(items[1:k] + items[k + 1 :]):
            yield [(items[0], items[k]), *rest]


@pytest.mark.parametrize(
    "fields", ["pq qr rs sp", "pq qr rp st tu us", "pp pp pq qa", "pq pq pq pq", "aa ab bp pa"]
)
def test_symmetric_matrices_against_igraph(fields):
    """A field is two like slots, each on its index. All contractions are labelled and tallied."""
    fields = fields.split()
    names = sorted(set("".join(fields)))
    slots = 2 * len(fields)
    colours = (
        [0] * slots + [1] * slots + [{"a": 3, "b": 4}.get(name, 2) for name in names] + [5] * len(fields)
    )
    fixed = [(slot, 2 * slots + names.index(name)) for slot, name in enumerate("".join(fields))]
    fixed += [(slot, 2 * slots + len(names) + slot // 2) for slot in range(slots)]
    fixed += [(slot, slots + slot) for slot in range(slots)]
    classes = Counter()
    for pairing in pairings(list(range(len(fields)))):
        for twists in product((0, 1), repeat=len(pairing)):
            ties = [
                (slots + 2 * u + k, slots + 2 * v + (k ^ twist))
                for (u, v), twist in zip(pairing, twists)
                for k in (0, 1)
            ]
            graph = igraph.Graph(len(colours), fixed + ties, vertex_attrs={"colour": colours})
            graph = graph.permute_vertices(graph.canonical_permutation(color=colours))
            symmetry = graph.count_automorphisms(color=graph.vs["colour"])
            classes[symmetry, *graph.vs["colour"], *sorted(graph.get_edgelist())] += 1
    summed = ",".join(name for name in names if name not in "ab")
    question = f"<sum[{summed}]({' '.join(f'X[{i},{j}]' for i, j in fields)})>"
    found = sorted((d.multiplicity, d.symmetry) for d in expand(question, SYMMETRIC))
    assert found == sorted((count, key[0]) for key, count in classes.items())


def test_relabellings_are_counted_and_not_walked():
    (d,) = expand(f"<{' '.join(f'z[a{k}]' for k in range(30))}>", perms=True)
    assert (d.perms, d.multiplicity, d.symmetry) == (prod(range(1, 30, 2)), 1, 1)


def test_sums_that_have_too_many_diagrams_to_list():
    norm = read("<sum[i](z[i,a]^2)^100>")
    product_formula = "G[a,a]^100 " + " ".join(f"(n + {2 * k})" for k in range(100))
    assert subtract(expand_gaussian(norm).total, read_claim(product_formula, norm).polynomial) == ()
    # Harer and Zagier's recursion gives the moments of a Hermitian matrix, here at n = 3.
    moments = [3, 9]
    for k in range(2, 11):
        moments.append(
            ((4 * k - 2) * 3 * moments[-1] + (k - 1) * (2 * k - 1) * (2 * k - 3) * moments[-2]) // (k + 1)
        )
    assert sum(t.coefficient * 3 ** n_power(t) for t in expand("<tr(X^20)>", HERMITIAN).total) == moments[10]


def test_a_sum_with_little_to_merge_equals_its_diagrams():
    expansion = expand("<z[a]; z[b]>", (), QUARTIC, 5)
    assert len(expansion.total) == sum(row.diagrams for row in expansion.orders)
    assert sum(term.coefficient for term in expansion.total) == sum(row.weight for row in expansion.orders)
