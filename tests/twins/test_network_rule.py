"""The one generic test of the network rule: the summed diagrams against exact averages over the weights.

test_exact_averages.py ties these averages to explicit weights and parameter derivatives at tiny widths.
"""

import re
from itertools import product
from random import Random

import pytest

import wickery as wk
from naive_tensors import COVARIANCES, NetworkValues, order_of, wide_network
from random_network import seeded_case
from wickery.reading.problem import read, read_claim

RANKS = {**dict.fromkeys(["K", "Theta", "G", "H", "G1", "H1"], 2), **dict.fromkeys(COVARIANCES, 4), "V6": 6}


def as_printed(expansion, **options):
    """The terms that the printed sum stands for, so that the printer is tested along with the engine."""
    return read_claim(expansion.algebra, read(expansion.question, **options)).polynomial


@pytest.mark.parametrize("name", [*RANKS, "V8"])
def test_named_tensors_through_two_orders(name):
    degrees = (2, 2) if name in ("R", "S", "T", "U", "V6", "V8") else (2, 3)
    values = NetworkValues(wide_network(name, degrees, 2, by_layer=True))
    names = "abcdpq"[: RANKS[name]] if name in RANKS else "abababcd"
    question = f"{name}@(l+1)[{','.join(names)}]"
    expansion = wk.expand(question, order=1, by_layer=True, perms=True)
    for rows in [0, 1, 0, 1, 0, 1], [0, 0, 1, 1, 0, 0], [0, 1, 1, 0, 0, 0]:
        free = dict(zip("abcdpq", rows))
        exact = values.named(name, "l+1", tuple(free[index] for index in names))
        assert order_of(exact) == 0
        assert order_of(values.total(expansion.total, free) - exact) > 1, (question, free)


@pytest.mark.parametrize(("seed", "cost"), [*product(range(12), [4]), *product(range(12, 36), [3])])
def test_random_correlators_through_two_orders(seed, cost, further=1, avoid="!"):
    network, (question, free, exact), options = seeded_case(seed, cost, avoid)
    order = order_of(exact) + further
    expansion = wk.expand(question, order=order, perms=Random(seed).random() < 0.5, **options)
    assert order_of(NetworkValues(network).total(expansion.total, free) - exact) > order, (question, options)


@pytest.mark.parametrize("seed", range(24))
def test_random_correlators_of_weights(seed, cost=4, further=0):
    test_random_correlators_through_two_orders(seed, cost, further, avoid=r"H|'|\^|^[fg]\(|Ghat")


@pytest.mark.parametrize(
    ("question", "depth"),
    [("E[W@(l+1)[0,0] z@(l+1)[0,0] W[0,0]]", None), ("Cum[W@1[0,0], z@2[1,0], W@2[1,0]]", 3)],
)
def test_a_weights_line_may_end_in_the_blob_of_another_weight(question, depth):
    network = wide_network(0, (2, 2, 2), 3)
    exact = network.answer(question, {})
    found = NetworkValues(network).total(wk.expand(question, depth=depth).total, {})
    assert order_of(found - exact) > order_of(exact)


@pytest.mark.parametrize("algebra", ["compact", "expanded", "book"])
@pytest.mark.parametrize("seed", range(9))
def test_printed_forms(seed, algebra, cost=2):
    network, (question, free, exact), options = seeded_case(seed, cost)
    order = order_of(exact) + 1
    terms = as_printed(wk.expand(question, order=order, algebra=algebra, **options), **options)
    assert order_of(NetworkValues(network).total(terms, free) - exact) > order, (question, options)


@pytest.mark.parametrize("seed", range(12))
def test_the_default_order_is_the_first_that_does_not_vanish(seed, cost=3):
    network, (question, free, exact), options = seeded_case(seed, cost)
    expansion = wk.expand(question, **options)
    assert expansion.leading <= order_of(exact), (question, options)
    found = NetworkValues(network).total(expansion.total, free)
    assert order_of(found - exact) > expansion.leading, (question, options)


@pytest.mark.parametrize("name", ["G1", "H1", "V", "A", "B", "D", "F", "P", "Q", "V6"])
def test_one_input(name, order=1):
    values = NetworkValues(wide_network(name, (2, 3), 2, by_layer=True, samples=1))
    question = f"{name}@(l+1)[{','.join('a' * RANKS[name])}]"
    expansion = wk.expand(question, order=order, by_layer=True, algebra="one-input")
    assert re.search("chi_p", expansion.algebra)
    found = values.total(as_printed(expansion, by_layer=True), {"a": 0})
    assert order_of(found - values.named(name, "l+1", (0,) * RANKS[name])) > order
