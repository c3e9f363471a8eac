"""Algebra in LaTeX, with amsmath and amssymb."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from wickery.algebra.presentation import (
    NORMAL_ORDERED,
    Names,
    bracketed,
    by_structure,
    fields_of,
    has_directions,
    in_order,
    index_names,
    is_scalar,
    multiplied_out,
    shown,
    written,
)
from wickery.algebra.term import Average, Factor, Index, Monomial, Polynomial, Tensor, Term, indices_of
from wickery.notation.symbols import (
    Symbols,
    fenced,
    index_latex,
    range_latex,
    side_by_side,
    subscript_latex,
    symbol_latex,
)


def _raised(base: str, power: int) -> str:
    return base if power == 1 else f"{base}^{{{power}}}"


def _tensor(tensor: Tensor, power: int, names: Names, symbols: Symbols) -> str:
    name, indices, pattern, layer, derivative = tensor
    if name == NORMAL_ORDERED:
        return multiplied_out(tensor, lambda factors: _product(factors, names, symbols))
    if derivative and name != "sigma":
        arguments = ", ".join(
            _tensor(Tensor("z", (indices[0], a), layer=layer), 1, names, symbols) for a in indices[1:]
        )
        if len(derivative) > 1 and any(derivative):
            head = f"{{{symbol_latex(name, symbols=symbols)}}}^{{({','.join(map(str, derivative))})}}"
        else:
            head = symbol_latex(name, primes=derivative[0], symbols=symbols)
        return _raised(f"{head}({arguments})", power)
    listed = [index_latex(index, symbols) for index in shown(indices, names)]
    if has_directions(tensor):
        fields = [[index_latex(index, symbols) for index in field] for field in fields_of(tensor, names)]
        if name == "z":
            field = symbol_latex(
                name, subscript_latex(name, [f[0] for f in fields]), layer=layer, symbols=symbols
            )
            derived = rf"\partial_{{{side_by_side(fields[-1][1:])}}}{field}"
            return derived if power == 1 else _raised(f"({derived})", power)
        below = "".join(f"{{{a}}}" + f"^{{{''.join(ties)}}}" * bool(ties) for a, *ties in fields)
    elif pattern.startswith(("{", "((.")) and "e" not in pattern and len(indices) > 2:
        below = bracketed(pattern, [f"{index} " for index in listed], "," * ("," in side_by_side(listed)))
        below = below.replace(" )", ")")
    else:
        below = subscript_latex(name, sorted(listed) if pattern == "(..)" else listed)
    return symbol_latex(name, below, sum(derivative), layer, power, symbols=symbols)


@lru_cache(maxsize=1 << 14)
def _known_tensor(
    tensor: Tensor, power: int, names: tuple[str, ...], symbols: tuple[tuple[str, str], ...]
) -> str:
    return _tensor(tensor, power, dict(zip(tensor.indices, names)), dict(symbols))


def _product(factors: Monomial, names: Names, symbols: Symbols) -> str:
    return r"\,".join(latex_factor(factor, power, names, symbols) for factor, power in factors) or "1"


def _average(average: Average, names: Names, symbols: Symbols) -> str:
    parts = [_product(part, names, symbols) for part in average.parts]
    if not parts:
        return r"\log Z"
    if average.name == "E":
        head = (r"\mathbb{E}", r"\mathrm{Cov}", r"\mathrm{Cum}")[min(len(parts), 3) - 1]
        return head + fenced("[", r",\,".join(parts), "]")
    lines = "".join(
        rf"\partial_{{{side_by_side([index_latex(index, symbols) for index in in_order(shown(line, names))])}}}"
        for line in average.lines
    )
    if len(parts) == 1 and lines:
        bare = len(average.parts[0]) == 1 and average.parts[0][0][1] == 1
        parts, lines = [lines + (parts[0] if bare else f"({parts[0]})")], ""
    return lines + fenced(r"\langle", r";\,".join(parts), r"\rangle")


def latex_factor(
    factor: Factor,
    power: int = 1,
    names: Names | None = None,
    symbols: Symbols | None = None,
) -> str:
    """One factor. Factors that share bound indices need the same `names`, from `index_names`."""
    names = names or index_names(indices_of(((factor, 1),)))
    if isinstance(factor, Tensor):
        own = tuple([names.get(index, "") for index in factor.indices])
        return _known_tensor(factor, power, own, tuple(symbols.items()) if symbols else ())
    average = _average(factor, names, symbols or {})
    return _raised(f"({average})" if power != 1 and average.startswith(r"\partial") else average, power)


def _is_run(names: list[str]) -> bool:
    """Whether dots between the first and the last name them all: p, q, r, … or i1, i2, i3, …"""
    places = [int(name[1:]) if name[1:] else ord(name) for name in names]
    return places == list(range(places[0], places[0] + len(places)))


def sum_signs(sums: Sequence[Index], names: Names, symbols: Symbols) -> list[str]:
    """One sign for the neurons and samples together, and one for each other range."""
    signs = []
    for over, group in groupby(sums, key=lambda index: "" if index.name in ("n", "N") else index.name):
        own = in_order([names[index] for index in group])
        listed = [index_latex(name, symbols) for name in own]
        below = ",".join([listed[0], r"\ldots", listed[-1]] if len(own) > 4 and _is_run(own) else listed)
        signs.append(
            rf"\sum_{{{below}=1}}^{{{range_latex(over, symbols)}}}" if over else rf"\sum_{{{below}}}"
        )
    return signs


def _unsigned(term: Term, symbols: Symbols) -> list[str]:
    parts = written(term)

    def product(factors: Monomial, side: int) -> list[str]:
        return [latex_factor(f, p * side, parts.names, symbols) for f, p in factors if p * side > 0]

    def quotient(above: list[str], below: list[str]) -> list[str]:
        return [rf"\frac{{{' '.join(above) or 1}}}{{{' '.join(below)}}}"] if below else above

    numerator, denominator = abs(term.coefficient.numerator), term.coefficient.denominator
    pieces = quotient(
        [str(numerator)] * (numerator != 1) + product(tuple(i for i in parts.outside if is_scalar(i[0])), 1),
        [str(denominator)] * (denominator != 1) + product(parts.outside, -1),
    )
    pieces += product(tuple(item for item in parts.outside if not is_scalar(item[0])), 1)
    pieces += sum_signs(parts.sums, parts.names, symbols)
    return pieces + quotient([], product(parts.inside, -1)) + product(parts.inside, 1) or ["1"]


def latex(polynomial: Polynomial, symbols: Symbols | None = None) -> str:
    pieces = []
    for sizes, term in by_structure(polynomial):
        factors = _unsigned(term, symbols or {})
        if sizes:
            factors = [fenced("(", latex(sizes, symbols), ")"), *factors]
        pieces.append(("- " if term.coefficient < 0 else "+ ") + r"\,".join(factors))
    return " ".join(pieces).removeprefix("+ ") or "0"
