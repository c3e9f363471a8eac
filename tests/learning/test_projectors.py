from itertools import product

import numpy as np
import pytest
import sympy
from explicit_model import ROWS, TRAINING, cubic

import wickery as wk
from wickery.learning.contraction import value
from wickery.learning.histories import WATCHED
from wickery.learning.model import kernels_of

ETA = 0.45
ALGORITHMS = [*product(["gd", "flow"], [None, 1, 2, 5]), *product(["newton"], [None, 1, 2])]
# A model with a tunable non-linearity, the projectors that it tests, and their order in the non-linearity.
FAMILIES = {
    "dNTK": (lambda size: cubic(1, second=size), ("Z_A", "Z_B"), 1),
    "ddIH": (lambda size: cubic(2, third=size), ("Z_IA", "Z_IB"), 1),
    "ddIIH": (lambda size: cubic(1, second=size, flat=True), ("Z_IIA", "Z_IIB"), 2),
}
h_a, h_b, h_c, eta = sympy.symbols("h_a h_b h_c eta")


def kernels(model):
    return kernels_of(model.first, model.second, model.third, rates=model.rates)


def solution(model, method, steps):
    return wk.projectors(method, ETA, steps).apply(model.z, model.targets, **kernels(model))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("method", "steps"), ALGORITHMS)
def test_formula_differs_from_training_only_at_the_next_order(family, method, steps):
    build, names, order = FAMILIES[family]
    misses = []
    for size in (1e-4 * 10 ** (order - 1), 1e-5 * 10 ** (order - 1)):
        solved, actual = solution(build(size), method, steps), build(size).trained(method, ETA, steps)
        misses.append(np.abs(solved.total - actual).max())
    assert misses[1] < max(1.3 * misses[0] / 10 ** (order + 1), 1e-12)
    acting = [name for name in names if np.abs(solved.shares[name]).max() > 1e-13]
    for name in acting:
        flipped = solved.total - 2 * solved.shares[name]
        assert np.abs(flipped - actual).max() > 100 * misses[1], name
    if method != "newton" and steps not in (1, 2):  # the longest tree takes three steps to grow
        assert acting == list(names)


def test_the_flat_model_has_no_dntk():
    found = kernels(cubic(3, second=1, flat=True))
    assert np.abs(found["dH"]).max() < 1e-12 < 1 < np.abs(found["ddIIH"]).max()


def test_known_closed_forms():
    gd, newton = wk.projectors("gd"), wk.projectors("newton")
    x_two = eta / (1 - (1 - eta * h_a) * (1 - eta * h_b))
    z_a = (1 / h_a - x_two) / h_b
    x_three = eta / (1 - (1 - eta * h_a) * (1 - eta * h_b) * (1 - eta * h_c))
    known = {"X_I": 1 / h_a, "X_II": x_two, "X_III": x_three, "Z_A": z_a, "Z_B": z_a + eta * x_two / 2}
    assert all(sympy.cancel(gd.formula(name) - form) == 0 for name, form in known.items())
    assert newton.formula("Z_B") == 1 / (2 * h_a * h_b)
    assert newton.formula("Z_IB") == -1 / (6 * h_a * h_b * h_c)
    assert all(newton.formula(name) == 0 for name in ("Z_A", "Z_IA", "Z_IIA", "Z_IIB"))


def test_flow_is_descent_with_a_vanishing_rate():
    gd, flow = wk.projectors("gd"), wk.projectors("flow")
    for symbol in gd.formulas:
        assert gd.formula(symbol.name).subs(eta, 0) == flow.formula(symbol.name)


@pytest.mark.parametrize(("method", "steps"), [*ALGORITHMS, ("gd", 0)])
def test_algebra_arrays_and_diagrams_agree(method, steps):
    model, solved = cubic(4, second=0.3, third=0.3), wk.projectors(method, ETA, steps)
    found = kernels(model)
    arrays = solved.arrays(found["H"][:TRAINING, :TRAINING])
    for symbol in solved.formulas:
        # The closed forms have a removable singularity where a lone error is its own carrier.
        at = dict(zip("abcd", (0, 1, 1, 2)))
        numbers = {f"h_{name}": arrays["h"][k] for name, k in at.items()} | {"eta": ETA}
        entry = arrays[symbol.name][tuple(at[index.name] for index in symbol.indices)]
        assert float(solved.formula(symbol.name).subs(numbers)) == pytest.approx(entry, abs=1e-10)

    basis = np.eye(ROWS)
    basis[:TRAINING, :TRAINING] = arrays["vectors"]
    arrays |= {
        "X_I": 1 / arrays["h"],
        "z": model.z @ basis,
        "eps": (model.z[:TRAINING] - model.targets) @ arrays["vectors"],
    }
    for name, array in found.items():
        for _ in range(array.ndim):
            array = np.tensordot(array, basis, (0, 0))
        arrays["Hhat" if name == "H" else name] = array
    ranges = {"M": range(TRAINING), "x": range(ROWS)}
    total = sum(value(term, arrays, ranges, [WATCHED]) for term in solved.total)
    assert basis @ total == pytest.approx(solution(model, method, steps).total, abs=1e-9)


def test_a_singular_kernel_trains_for_some_steps_but_does_not_converge():
    model = cubic(5, second=1e-5)
    first, second = model.first.copy(), model.second.copy()
    first[1], second[1] = first[0], second[0]
    model = model._replace(first=first / 2, second=second)
    assert solution(model, "gd", 7).total == pytest.approx(model.trained("gd", ETA, 7), abs=1e-8)
    with pytest.raises(wk.WickeryError, match="singular"):
        solution(model, "gd", None)


def test_very_many_steps_are_convergence():
    model = cubic(6, second=0.2, third=0.2)
    for method in ("gd", "flow"):
        assert solution(model, method, 10**12).total == pytest.approx(solution(model, method, None).total)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: wk.projectors("gradient"), "no method"),
        (lambda: wk.projectors("gd", eta=-1), "positive"),
        (lambda: wk.projectors("gd", steps=-1), "steps"),
        (lambda: wk.projectors("gd", steps="many"), "steps"),
        (lambda: wk.projectors("gd").formula("Z_a"), "Z_A"),
        (lambda: wk.projectors("gd", steps="t").arrays([[1]]), "number of steps"),
        (lambda: wk.projectors("gd", eta=1).arrays([[4]]), "up to 0.49999"),
        (lambda: wk.projectors("gd").arrays([[1, 2], [0, 1]]), "symmetric"),
        (lambda: wk.projectors("gd").arrays(np.eye(300)), "limit"),
        (lambda: wk.projectors("gd").apply([0, 0], [1, 2, 3], H=np.eye(2)), "targets"),
        (lambda: wk.projectors("gd").apply([0, 0], [1], H=np.eye(2), dH=np.eye(2)), "shape of dH"),
        (lambda: wk.projectors("gd").apply([0, 0], [1]), "H is needed"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(wk.WickeryError, match=cause):
        call()
