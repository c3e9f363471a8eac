"""The network that `--unroll` writes out: its depth, polynomial activation, hyperparameters and inputs."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from wickery.algebra.arithmetic import collect, multiply, power, scale
from wickery.algebra.term import Polynomial, Tensor, Term, product_of
from wickery.errors import WickeryError
from wickery.notation.parser import parse
from wickery.notation.syntax import Add, Multiply, Name, Number, Power, Syntax

MAX_DEPTH = 1000
MAX_DEGREE = 100
MAX_BITS = 10_000
RESERVED = ("n", "N", "z", "W", "b", "x", "l", "sigma", "delta")

Hyperparameter = str | float | Fraction | None
_Z = Tensor("z")


class Layers(NamedTuple):
    depth: int
    activation: tuple[Polynomial, ...]  # the coefficients of 1, z, z^2, …
    inputs: tuple[tuple[Fraction, ...], ...] | None  # one sample a row; without them x stays a symbol
    schedules: Mapping[str, Syntax | None]  # of CW, Cb, lambdaW and lambdab
    by_layer: bool

    def neurons(self, layer: int) -> str:
        """The range of a layer's neurons. Layer 0 is the input."""
        return f"n@{layer}" if self.by_layer or layer == 0 else "n"

    def hyperparameter(self, name: str, layer: int) -> Polynomial:
        """A polynomial in symbols, so zero is empty."""
        formula = self.schedules[name]
        if formula is None:
            return (product_of(Tensor(name, layer=str(layer) if self.by_layer else "")),)
        value = _polynomial(formula, {"l": _number(layer), "L": _number(self.depth)}, name)
        if len(value) == 1 and not value[0].factors and value[0].coefficient < 0:
            raise WickeryError(
                f"{name} is {value[0].coefficient} in layer {layer}.",
                formula.place,
                "A variance or a learning rate is not negative. Layers count from l = 1.",
            )
        return value


def layers_of(
    depth: int | str | None,
    activation: str | None = None,
    inputs: Sequence[Sequence[Fraction]] | None = None,
    cw: Hyperparameter = None,
    cb: Hyperparameter = None,
    lambda_w: Hyperparameter = None,
    lambda_b: Hyperparameter = None,
    by_layer: bool = False,
) -> Layers:
    """A hyperparameter is a number, or a formula in the layer `l` and the depth `L`, or None for a symbol."""
    if not re.fullmatch(r"[0-9]{1,9}", str(depth)) or not 1 <= int(str(depth)) <= MAX_DEPTH:
        raise WickeryError(
            "--unroll needs the network's depth." if depth is None else f"The depth cannot be {depth!s:.40}.",
            fix=f"Give a whole number from 1 to {MAX_DEPTH:,}, as in --depth 3.",
        )
    given = {"CW": cw, "Cb": cb, "lambdaW": lambda_w, "lambdab": lambda_b}
    schedules = {name: None if value is None else _formula(str(value)) for name, value in given.items()}
    rows = None if inputs is None else tuple(tuple(map(Fraction, row)) for row in inputs)
    layers = Layers(int(str(depth)), _activation(activation), rows, schedules, by_layer)
    for name, layer in product(schedules, range(1, layers.depth + 1)):
        layers.hyperparameter(name, layer)  # a bad value is refused before the work starts
    return layers


def _number(value: Fraction | int) -> Polynomial:
    return (Term(Fraction(value)),) if value else ()


def _formula(text: str) -> Syntax:
    # A word before a bracket is a function, which must not pass for a symbol times the bracket.
    return parse(text, functions=frozenset(re.findall(r"([A-Za-z]\w+)\s*\(", text)))


def _activation(text: str | None) -> tuple[Polynomial, ...]:
    formula = _formula("z" if text is None or text.strip() == "linear" else text)
    terms = _polynomial(formula, {"z": (product_of(_Z),)}, "The activation")
    powers = [dict(term.factors).get(_Z, 0) for term in terms]
    if not any(powers) or min(powers) < 0:
        raise WickeryError(
            f"The activation {text} is not a polynomial in z, so the weights cannot be contracted.",
            fix="Give linear or a polynomial such as z - z^3/3, or leave out --unroll for the series in 1/n.",
        )
    return tuple(
        tuple(
            Term(term.coefficient, tuple(item for item in term.factors if item[0] != _Z))
            for term, power_of_z in zip(terms, powers)
            if power_of_z == k
        )
        for k in range(max(powers) + 1)
    )


def _polynomial(node: Syntax, known: Mapping[str, Polynomial], what: str) -> Polynomial:
    match node:
        case Number(value):
            return _number(value)
        case Name(name, (), 0, "") if name in known:
            return known[name]
        case Name(name, (), 0, "") if name in RESERVED:
            raise WickeryError(
                f"{what} cannot depend on {name}.", node.place, "Choose another name for a symbol."
            )
        case Name(name, (), 0, ""):
            return (product_of(Tensor(name)),)
        case Add(parts):
            return collect(t for sign, part in parts for t in scale(_polynomial(part, known, what), sign))
        case Multiply(parts):
            return multiply(
                *(_power(_polynomial(part, known, what), sign, part, what) for sign, part in parts)
            )
        case Power(base, exponent):
            match _polynomial(exponent, known, what) or (Term(Fraction(0)),):
                case (Term(value, ()),) if value.denominator == 1:
                    return _power(_polynomial(base, known, what), int(value), node, what)
    raise WickeryError(
        f"{what} is not a polynomial with rational coefficients, which --unroll needs.",
        node.place,
        "Use numbers, symbols, + - * / and whole powers, or leave out --unroll for the series in 1/n.",
    )


def _power(base: Polynomial, exponent: int, node: Syntax, what: str) -> Polynomial:
    if exponent < 0 and len(base) != 1:
        raise WickeryError(f"{what} divides by {'a sum of symbols' if base else 'zero'}.", node.place)
    degree = max((abs(p) for term in base for _, p in term.factors), default=0)
    bits = max(
        (abs(t.coefficient.numerator * t.coefficient.denominator).bit_length() for t in base), default=1
    )
    if abs(exponent) * degree > MAX_DEGREE or abs(exponent) * bits > MAX_BITS:
        raise WickeryError("This power is too large.", node.place, f"The limit on a degree is {MAX_DEGREE}.")
    return tuple(Term(term.coefficient, term.factors) for term in power(base, exponent))
