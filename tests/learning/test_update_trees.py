from fractions import Fraction
from math import factorial

import numpy as np
import opt_einsum
import pytest
from explicit_model import symmetric

import wickery as wk
from wickery.algebra.arithmetic import subtract
from wickery.algebra.term import FREE, Tensor, product_of
from wickery.reading.problem import read_observable

RANDOM = np.random.default_rng(0)
NEURONS, SAMPLES, PARAMETERS = 2, 3, 3
# A model that is a cubic in its parameters, by its derivatives at 0. All learning rates are 1.
JET = [
    symmetric(RANDOM.normal(size=(NEURONS * SAMPLES, *[PARAMETERS] * k))).reshape(
        NEURONS, SAMPLES, *[PARAMETERS] * k
    )
    for k in range(4)
]
Y = RANDOM.normal(size=(NEURONS, SAMPLES))
AT = {"i": 0, "j": 1, "k": 1, "m": 0, "a": 0, "b": 1, "c": 2, "d": 1}
KERNELS = {
    "H": "iae,jbe->ijab",
    "dH": "iaef,jbe,kcf->ijkabc",
    "ddIH": "iaefg,jbe,kcf,mdg->ijkmabcd",
    "ddIIH": "iaef,jbeg,kcf,mdg->ijkmabcd",
}


def derivative(order, theta):
    total = np.zeros((NEURONS, SAMPLES, *[PARAMETERS] * order), complex)
    for k, array in enumerate(JET[order:]):
        for _ in range(k):
            array = array @ theta
        total += array / factorial(k)
    return total


def evaluated(terms, theta):
    """Terms without their powers of eta."""
    total = 0
    for term in terms:
        operands = [np.asarray(float(term.coefficient)), []]
        for (name, indices, *_), power in term.factors:
            if name in KERNELS:
                orders = [len(own) - 2 for own in KERNELS[name].split("->")[0].split(",")]
                array = opt_einsum.contract(KERNELS[name], *(derivative(k, theta) for k in orders))
            elif name == "z":
                array = derivative(len(indices) - 2, theta)
            else:
                array = {"eps": derivative(0, theta) - Y, "y": Y, "eta": np.ones(())}[name]
            chosen = tuple(AT[index.name] if index.kind == FREE else slice(None) for index in indices)
            operands += [array[chosen], [str(index) for index in indices if index.kind != FREE]] * power
        total += opt_einsum.contract(*operands, [], optimize="greedy")
    return total


@pytest.mark.parametrize(
    ("question", "order"),
    [
        ("z[i,a]", 3),
        ("H[i,j;a,b]", 4),
        ("H[i,i;a,a]", 3),
        ("dH[i,j,k;a,b,c]", 2),
        ("ddIIH[i,j,k,m;a,b,c,d]", 1),
        ("z[i,a]^3 - 2 z[j,b] H[i,j;a,b]", 3),
        ("sum[i,a](eps[i,a]^2)/2", 4),
        ("sum[i,a]((z[i,a] - y[i,a])^2)/2", 3),
        ("sum[i,j,a,b](eps[i,a] H[i,j;a,b] eps[j,b])", 3),
        ("grad[e,f](z[i,a]) grad[e,f](z[j,b])", 2),
    ],
)
def test_trees_are_the_taylor_series_of_a_real_step(question, order):
    before, zero = read_observable(question).polynomial, np.zeros(PARAMETERS)
    step = -np.einsum("ia,iae->e", JET[0] - Y, JET[1])
    # Cauchy's formula gives the coefficients in eta.
    circle = 0.05 * np.exp(2j * np.pi * np.arange(16) / 16)
    series = np.fft.fft([evaluated(before, eta * step) for eta in circle]) / 16
    change = wk.update(question, order)
    for power in range(1, order + 1):
        terms = [term for diagram in change if diagram.order == power for term in diagram.terms]
        assert evaluated(terms, zero) == pytest.approx(series[power] / 0.05**power, rel=1e-7)


def test_the_trees_of_z_h_and_dh():
    def read(text):
        return read_observable(text).polynomial

    known = {
        ("z[i,a]", 3): "-eta sum[j,b](H[i,j;a,b] eps[j,b])"
        " + eta^2 sum[j,k,b,c](dH[i,j,k;a,b,c] eps[j,b] eps[k,c])/2"
        " - eta^3 sum[j,k,m,b,c,d](ddIH[i,j,k,m;a,b,c,d] eps[j,b] eps[k,c] eps[m,d])/6",
        ("H[i,j;a,b]", 2): "-eta sum[k,c]((dH[i,j,k;a,b,c] + dH[j,i,k;b,a,c]) eps[k,c])"
        " + eta^2 sum[k,m,c,d]((ddIH[i,j,k,m;a,b,c,d] + ddIH[j,i,k,m;b,a,c,d] + 2 ddIIH[i,j,k,m;a,b,c,d])"
        " eps[k,c] eps[m,d])/2",
        ("dH[i,j,k;a,b,c]", 1): "-eta sum[m,d]((ddIH[i,j,k,m;a,b,c,d] + ddIIH[i,j,k,m;a,b,c,d]"
        " + ddIIH[i,k,j,m;a,c,b,d]) eps[m,d])",
    }
    for (question, order), change in known.items():
        printed = wk.update(question, order).algebra
        assert "grad" not in printed
        assert subtract(read(printed), read(change)) == ()


def test_each_tree_is_divided_by_its_symmetry():
    change = wk.update("dH[i,j,k;a,b,c]", 4)
    assert [row.diagrams for row in change.orders] == [3, 6, 10, 15]
    for tree in change:
        assert tree.coefficient == Fraction((-1) ** tree.order, tree.symmetry)
        assert tree.multiplicity * tree.symmetry == factorial(tree.order)
        assert sorted(node.kind for node in tree.shape.nodes) == ["error"] * tree.order + ["output"] * 3
        assert tree.shape.front == product_of(*[Tensor("eta")] * tree.order, coefficient=tree.coefficient)
        assert len(tree.shape.lines) == tree.order + 2


def test_a_constant_does_not_change():
    change = wk.update("y[i,a]")
    assert change.algebra == "0" and "leaves it as it is" in change.notes[0]


@pytest.mark.parametrize(
    ("question", "order", "cause"),
    [
        ("z[i,a]", 0, "order"),
        ("z[i,a]", 1000, "order"),
        ("W[i,j]", 1, "no tree"),
        ("sigma[i,a]", 1, "no tree"),
        ("H[i,j;a]", 1, "indices"),
    ],
)
def test_refusals(question, order, cause):
    with pytest.raises(wk.WickeryError, match=cause):
        wk.update(question, order)


def test_equal_outputs_add_to_the_symmetry():
    trees = wk.update("z[i,a]^3", 4).diagrams
    assert [tree.symmetry for tree in trees if tree.order == 2] == [2, 2]
    assert sorted(tree.symmetry for tree in trees if tree.order == 4) == [4, 6, 8, 24]


def test_the_errors_belong_to_the_top_layer():
    assert wk.update("z@3[i,a]").algebra == "-eta sum[j,p](H@3[i,j;a,p] eps@3[j,p])"
    below = wk.update("z@(l-1)[i,a]").algebra
    assert (
        subtract(
            read_observable(below).polynomial,
            read_observable("-eta sum[j,b](grad[e](z@(l-1)[i,a]) grad[e](z[j,b]) eps[j,b])").polynomial,
        )
        == ()
    )
