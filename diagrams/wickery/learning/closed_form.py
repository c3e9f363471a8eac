"""A projector as one SymPy expression in the eigenvalues and the learning rate."""

import sympy

from wickery.algebra.term import Polynomial, Tensor


def closed_form(terms: Polynomial, method: str, steps: int | str | None) -> sympy.Expr:
    eta = sympy.Symbol("eta")
    t = sympy.Symbol(steps) if isinstance(steps, str) else sympy.Integer(steps or 0)

    def speed(eigenvalues: list[sympy.Symbol]) -> sympy.Expr:
        if method == "gd":
            return sympy.expand((1 - sympy.prod(1 - eta * h for h in eigenvalues)) / eta)
        return sum(eigenvalues)

    def decay(eigenvalues: list[sympy.Symbol]) -> sympy.Expr:
        if method == "gd":
            return sympy.prod((1 - eta * h) ** t for h in eigenvalues)
        return sympy.exp(-sum(eigenvalues) * (t if isinstance(steps, str) else eta * t))

    def meaning(tensor: Tensor) -> sympy.Expr:
        h = [sympy.Symbol(f"h_{index.name}") for index in tensor.indices]
        match tensor.name.partition("_")[0]:
            case "X":
                return 1 / speed(h)
            case "Y":
                return (decay(h[:1]) - decay(h[1:])) / (speed(h[1:]) - h[0])
            case "decay":
                return decay(h)
        return eta

    return sympy.Add(
        *(
            sympy.Rational(term.coefficient)
            * sympy.prod(meaning(f) ** power for f, power in term.factors if isinstance(f, Tensor))
            for term in terms
        )
    )
