"""Algebra in the notation. The parser reads all of it back."""

from functools import lru_cache
from itertools import chain

from wickery.algebra.presentation import (
    NORMAL_ORDERED,
    Names,
    Written,
    bracketed,
    by_structure,
    fields_of,
    has_directions,
    in_order,
    multiplied_out,
    shown,
    written,
)
from wickery.algebra.term import Average, Factor, Index, Monomial, Polynomial, Tensor, Term
from wickery.notation.spelling import at_layer, index_list, spell_range


def _function(tensor: Tensor, names: Names) -> str:
    layer = at_layer(tensor.layer)
    if tensor.name == "sigma":
        return "sigma" + "'" * tensor.derivative[0] + f"{layer}[{','.join(shown(tensor.indices, names))}]"
    neuron, *samples = tensor.indices
    arguments = ", ".join(f"z{layer}[{','.join(shown((neuron, sample), names))}]" for sample in samples)
    if len(samples) == 1 or not any(tensor.derivative):
        return tensor.name + "'" * tensor.derivative[0] + f"({arguments})"
    return f"{tensor.name}'[{','.join(map(str, tensor.derivative))}]({arguments})"


def _tensor(tensor: Tensor, names: Names) -> str:
    name, indices, pattern, layer, derivative = tensor
    if derivative:
        return _function(tensor, names)
    if name == NORMAL_ORDERED:
        return multiplied_out(tensor, lambda factors: _product(factors, names))
    head = name + at_layer(layer) if layer else name
    if not indices:
        return head
    if pattern == "(..)":
        first, second = names[indices[0]], names[indices[1]]
        return f"{head}[{first},{second}]" if first <= second else f"{head}[{second},{first}]"
    if has_directions(tensor):
        fields = fields_of(tensor, names)
        if name == "z":
            return f"grad[{','.join(fields[-1][1:])}]({head}[{','.join(field[0] for field in fields)}])"
        return f"{head}[{','.join(map('.'.join, fields))}]"
    if pattern.startswith("{"):
        return f"{head}[{bracketed(pattern, shown(indices, names), ',')}]"
    listed = shown(indices, names)
    return f"{head}[{index_list(name, listed)}]" if listed else head


def _average(average: Average, names: Names) -> str:
    parts = [_product(part, names) or "1" for part in average.parts]
    if not parts:
        return "logZ"
    if average.name == "E":
        return f"{('E', 'Cov', 'Cum')[min(len(parts), 3) - 1]}[{', '.join(parts)}]"
    lines = [",".join(in_order(shown(line, names))) for line in average.lines]
    if not lines:
        return f"<{'; '.join(parts)}>"
    if len(parts) == 1:
        return f"<diff[{','.join(lines)}]({parts[0]})>"
    return f"diff[{','.join(f'({line})' for line in lines)}](<{'; '.join(parts)}>)"


def factor_text(factor: Factor, names: Names) -> str:
    return _tensor(factor, names) if isinstance(factor, Tensor) else _average(factor, names)


def _powers(factors: Monomial, names: Names, side: int) -> list[str]:
    return [
        factor_text(factor, names) if power == side else f"{factor_text(factor, names)}^{power * side}"
        for factor, power in factors
        if power * side > 0
    ]


def _quotient(above: list[str], below: list[str]) -> str:
    top = " ".join(above) or "1"
    return top if not below else f"{top}/{below[0]}" if len(below) == 1 else f"{top}/({' '.join(below)})"


def _product(factors: Monomial, names: Names) -> str:
    return _quotient(_powers(factors, names, 1), _powers(factors, names, -1))


@lru_cache(maxsize=1 << 14)
def _evident_samples(factor: Factor) -> tuple[Index, ...]:
    """The indices that a reader knows for samples by where they stand."""
    if isinstance(factor, Average):
        inner = (_evident_samples(inside) for part in factor.parts for inside, _ in part)
        return tuple(chain(*factor.lines, *inner))
    name, indices, pattern, _, derivative = factor
    if derivative or name in ("z", "x", "eps"):
        return indices[1:]
    if name in ("H", "dH", "ddIH", "ddIIH") and len(indices) > 2:
        return indices[len(indices) // 2 :]
    is_tensor = name != "delta" and pattern.startswith("(") and pattern[1] != "[" or "e" in pattern
    return indices if is_tensor else ()


def _sums(term: Written) -> str:
    samples = set().union(*[_evident_samples(factor) for factor, _ in term.inside])
    usual = all(index.name in ("n", "N") for index in term.sums)
    return ",".join(
        term.names[index]
        if (index.name == "N" if index in samples else index.name == "n" and usual)
        else f"{term.names[index]}:{spell_range(index.name)}"
        for index in term.sums
    )


def _unsigned(term: Term, leading: str = "") -> str:
    parts = written(term)
    numerator, denominator = abs(term.coefficient.numerator), term.coefficient.denominator
    above = (
        [leading] * bool(leading)
        + [str(numerator)] * (numerator != 1)
        + _powers(parts.outside, parts.names, 1)
    )
    if parts.sums:
        above.append(f"sum[{_sums(parts)}]({_product(parts.inside, parts.names)})")
    return _quotient(above, [str(denominator)] * (denominator != 1) + _powers(parts.outside, parts.names, -1))


def text_pieces(polynomial: Polynomial) -> list[str]:
    """The terms of the sum, each with "+ " or "- " in front."""
    groups = by_structure(polynomial) if len(polynomial) > 1 else (((), term) for term in polynomial)
    return [
        ("- " if term.coefficient < 0 else "+ ") + _unsigned(term, f"({text(sizes)})" if sizes else "")
        for sizes, term in groups
    ]


def join_pieces(pieces: list[str], separator: str = " ") -> str:
    whole = separator.join(pieces)
    return "0" if not whole else whole[2:] if whole[0] == "+" else "-" + whole[2:]


def text(polynomial: Polynomial) -> str:
    return join_pieces(text_pieces(polynomial))
