"""The Wick engine against a walk through every pairing, on seeded random questions."""

import re

import pytest

from naive_gaussian import Gaussians
from naive_terms import GaussianValues
from random_gaussian import FAMILIES, FREE, Writer, function_question, sizes_and_indices
from wickery.algebra.arithmetic import subtract
from wickery.algebra.relabelling import orbit_sum
from wickery.expansion import tally
from wickery.reading.problem import read, read_claim
from wickery.wick.expand import expand_gaussian

CASES = [(family, seed) for family in FAMILIES for seed in range(4)]


def expand(question, perms=False):
    problem = read(question.text, question.declarations, question.action)
    return expand_gaussian(problem, question.vertices, perms)


def twin(question, sizes=None):
    return Gaussians(question.declarations, question.action, question.vertices, sizes)


def assert_values_agree(question, seed):
    """The diagrams at each order, their sum, the sum made without them, and the sum of their relabellings."""
    sizes, free = sizes_and_indices(seed)
    gaussians = twin(question, sizes)
    series, values = gaussians.series(question.text, free), GaussianValues(gaussians)
    listed = expand(question).diagrams
    for order, value in enumerate(series):
        assert sum(values.total(d.terms, free) for d in listed if d.order == order) == value, question
    assert values.total(expand(question).total, free) == sum(series), question
    grouped = expand(question, perms=True)
    terms = [term for d in grouped for term in orbit_sum(d.terms, d.perms, grouped.relabellings)]
    assert values.total(terms, free) == sum(series), question
    assert expand(question).orders == tally(listed), question


@pytest.mark.parametrize(("family", "seed"), CASES)
def test_totals(family, seed):
    assert_values_agree(Writer(seed, family).question(6), seed)


@pytest.mark.parametrize(("family", "seed"), CASES)
def test_multiplicities_and_symmetries(family, seed):
    question = Writer(seed, family, plain=True).question(6)
    found = sorted((d.order, d.multiplicity, d.symmetry, d.perms) for d in expand(question))
    assert found == twin(question).diagrams(question.text), question


@pytest.mark.parametrize(("family", "seed"), CASES)
def test_groups_of_relabellings(family, seed):
    question = Writer(seed, family, plain=True).question(6)
    words = set(re.findall(r"\w+", question.text))
    free = [[name for name in names if name in words] for names in FREE.values()]
    gaussians = twin(question)
    found = sorted((d.order, d.multiplicity, d.symmetry, d.perms) for d in expand(question, perms=True))
    assert found == gaussians.diagrams(question.text, gaussians.relabellings(question.text, free)), question


@pytest.mark.parametrize(("family", "seed"), CASES)
def test_printed_algebra_reads_back(family, seed):
    question = Writer(seed, family).question(6)
    expansion = expand(question)
    problem = read(question.text, question.declarations, question.action)
    for printed, terms in [(expansion.algebra, expansion.total), *((d.algebra, d.terms) for d in expansion)]:
        assert subtract(read_claim(printed, problem).polynomial, terms) == (), (question, printed)
    assert expand(question._replace(text=expansion.question)).total == expansion.total, question


@pytest.mark.parametrize("seed", range(20))
def test_symbolic_functions(seed):
    assert_values_agree(function_question(seed), seed)
