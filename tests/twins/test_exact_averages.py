"""The two exact averages over a network's weights agree, so the quick one may stand for the explicit one."""

import pytest

from naive_network import AnyWidth, Explicit
from naive_tensors import COVARIANCES, INPUTS, seeded_layers
from random_network import nonzero_question

FUNCTIONS = {"f": (1, -2, 1), "g": (2, 1, -3)}


def both(seed, degrees, widths):
    layers = seeded_layers(seed, degrees, by_layer=True)
    arguments = INPUTS[:2], layers, dict(enumerate(widths, 1)), len(degrees) + 1, FUNCTIONS
    return Explicit(*arguments), AnyWidth(*arguments)


@pytest.mark.parametrize("name", COVARIANCES)
def test_named_tensors(name):
    fields = [".".join(field).translate(str.maketrans("ABCD", "0110")) for field in COVARIANCES[name].split()]
    question = "Cov[Ghat[{},{}], Ghat[{},{}]]".format(*fields)
    explicit, quick = both(name, [2], [2, 2])
    assert explicit.answer(question, {}) == quick.answer(question, {}) != 0


@pytest.mark.parametrize("seed", range(20))
def test_random_correlators(seed):
    explicit, quick = both(seed, *[([2], [2, 3]), ([1, 1], [2, 2, 2]), ([1], [3, 2])][seed % 3])
    question, free, exact = nonzero_question(seed, quick, 4, layers=(0, 0, 1) if seed % 3 == 1 else (0,))
    assert explicit.answer(question, free) == exact, question
