"""`check` never calls a right claim wrong, or a wrong one right.

A right answer is changed a little, as by a slip of the pen. A symmetry often leaves it right, so numbers
from the naive twins say what the verdict must be.
"""

import re
from functools import cache
from itertools import product
from random import Random

import pytest

import wickery as wk
from naive_gaussian import Gaussians
from naive_tensors import NetworkValues, order_of, wide_network
from naive_terms import GaussianValues
from random_gaussian import FAMILIES, Writer, function_question
from random_network import nonzero_question
from wickery.errors import WickeryError
from wickery.reading.problem import read, read_claim

RECURSIONS = ["G1[a,b]", "H1[a,b]", *(f"{name}[a,b,c,d]" for name in "VABDFPQ"), "V6[a,b,c,d,a,b]"]


def slip(claim, random):
    """Exchange or replace an index, or change a number, a prime or a sign."""
    lists = re.finditer(r"(?<!sum)(?<!')\[[^\[\]]*\]", claim)
    slots = [
        (at.start() + s.start(), at.start() + s.end()) for at in lists for s in re.finditer(r"\w+", at[0])
    ]
    kind = random.choice(["exchange"] * 4 + ["replace", "number", "mark"])
    if kind == "exchange" and slots[1:]:
        first = random.randrange(len(slots) - 1)
        (a, b), (c, d) = slots[first], random.choice(slots[first + 1 : first + 4])
        return claim[:a] + claim[c:d] + claim[b:c] + claim[a:b] + claim[d:]
    if kind == "replace" and slots:
        (a, b), (c, d) = random.choices(slots, k=2)
        return claim[:a] + claim[c:d] + claim[b:]
    found = list(
        re.finditer(r"(?<![\w\[,.@])\d+(?![\],.])" if kind == "number" else r"(?<=sigma)'| \+ ", claim)
    )
    if not found:
        return f"2 ({claim})"
    at = random.choice(found)
    new = str(int(at[0]) + 1) if kind == "number" else {"'": "", " + ": " - "}[at[0]]
    return claim[: at.start()] + new + claim[at.end() :]


def slips(right, problem, seed, count):
    """The right claim and `count` changed ones that can be read, each with its terms."""
    random = Random(seed)
    yield right, read_claim(right, problem)
    while count:
        claim = slip(right, random)
        try:
            yield claim, read_claim(claim, problem)
            count -= 1
        except WickeryError:
            continue


def assignments(names, values):
    """All ways to give the free indices these values, or a seeded choice of them with many equal."""
    if len(values) ** len(names) <= 81:
        return [dict(zip(names, choice)) for choice in product(values, repeat=len(names))]
    random = Random(0)
    return [{name: random.choice([0, *values]) for name in names} for _ in range(81)]


def assert_gaussian_verdicts(question, seed):
    options = {"gaussian": question.declarations}
    options |= {"action": question.action, "vertices": question.vertices} if question.action else {}
    expansion = wk.expand(question.text, **options)
    problem = read(question.text, question.declarations, question.action)
    twins = [
        GaussianValues(Gaussians(question.declarations, sizes=dict(zip("nNm", sizes)), degree=8))
        for sizes in [(3, 3, 4), (4, 3, 3)]
    ]
    for claim, read_back in slips(expansion.algebra, problem, seed, 4):
        extra = [t for t in read_back.polynomial if t not in expansion.total]
        missing = [t for t in expansion.total if t not in read_back.polynomial]
        right = all(
            values.total(extra, free) == values.total(missing, free)
            for free in assignments(list(read_back.setting.free), [0, 1, 2])
            for values in twins
        )
        assert bool(wk.check(question.text, claim, **options)) == right, (question, claim)


@pytest.mark.parametrize(("family", "seed"), list(product(FAMILIES, range(2))))
def test_gaussian_claims(family, seed):
    assert_gaussian_verdicts(Writer(seed, family).question(4), seed)


@pytest.mark.parametrize("seed", range(6))
def test_claims_about_functions(seed):
    assert_gaussian_verdicts(function_question(seed, most=1), seed)


@cache
def generic_values():
    """Layer l lies deep enough, and its activation is of high enough degree, to obey no accidental relation."""
    network = wide_network(0, (2, 2, 8), 3)
    network.functions = {"f": (1, -2, 1, 1, 3, -1, 2, 1, -2), "g": (2, 1, -3, 1, 2, -1, 1, 3, 1)}
    return NetworkValues(network)


def assert_network_verdicts(question, algebra, seed, order=None):
    expansion = wk.expand(question, algebra=algebra, order=order)
    values, problem = generic_values(), read(question)
    (_, printed), *_ = cases = list(slips(expansion.algebra, problem, seed, 4))
    for claim, read_back in cases:
        extra = [t for t in read_back.polynomial if t not in printed.polynomial]
        missing = [t for t in printed.polynomial if t not in read_back.polynomial]
        right = all(
            order_of(values.total(extra, free) - values.total(missing, free)) > expansion.through
            for free in assignments(list(read_back.setting.free), [0, 1])
        )
        assert bool(wk.check(question, claim, order=expansion.through)) == right, (question, claim)


@pytest.mark.parametrize("seed", range(len(RECURSIONS)))
def test_claimed_recursions(seed):
    question = RECURSIONS[seed % len(RECURSIONS)].replace("[", "@(l+1)[")
    assert_network_verdicts(question, ["expanded", "book", "compact"][seed % 3], seed)


@pytest.mark.parametrize("seed", range(8))
def test_claimed_correlators(seed):
    question, _, _ = nonzero_question(seed, wide_network(seed, (1, 1, 2), 3), 3, avoid="W|~|dd")
    assert_network_verdicts(question, ["compact", "expanded"][seed % 2], seed)
